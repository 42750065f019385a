//! Decides which subcharts take part in a render, under which names, and with which defaults.

use super::coalesce::{Nulls, coalesce, fill};
use crate::failure::Result;
use crate::value::{Map, Value};
use crate::version::Constraint;
use crate::{Chart, Dependency, Error, Values, limits};

/// A chart as one render sees it.
pub(super) struct Active<'c> {
    pub chart: &'c Chart,
    /// Its alias, or else its own name.
    pub name: &'c str,
    /// Such as `shop/charts/db`.
    pub path: String,
    pub defaults: Map,
    /// The declared dependencies that are enabled.
    pub dependencies: Vec<&'c Dependency>,
    pub subcharts: Vec<Active<'c>>,
}

impl<'c> Active<'c> {
    /// The tree of enabled charts, and the values of the whole.
    pub fn resolve(chart: &'c Chart, user: &Values) -> Result<(Self, Map), Error> {
        let name = &chart.metadata.name;
        let mut root = Self::new(chart, name, name.clone())?;
        let values = Map::from_json(&user.0);
        root.select(&values, "")?;
        root.import_values()?;
        coalesce(&root, &values, Nulls::Delete)?;
        Ok((root, values))
    }

    /// This chart and all below it, parents first.
    pub fn all(&self) -> Vec<&Self> {
        std::iter::once(self).chain(self.subcharts.iter().flat_map(Self::all)).collect()
    }

    fn new(chart: &'c Chart, name: &'c str, path: String) -> Result<Self, Error> {
        let defaults = chart.values.as_ref().map(Value::from_yaml).transpose();
        let defaults = defaults.map_err(|error| Error::chart(format!("{path}/values.yaml"), error))?;
        let mut active = Self {
            chart,
            name,
            path,
            defaults: defaults.and_then(|value| value.as_map().cloned()).unwrap_or_else(Map::new),
            dependencies: chart.metadata.dependencies.iter().collect(),
            subcharts: Vec::new(),
        };
        // Aliases can multiply a chart at every level.
        limits::hold(1024 * (1 + chart.templates.len() + chart.files.len()));
        limits::spend(1)
            .map_err(|_| Error::chart(&active.path, "the subcharts and their aliases need too much memory"))?;
        active.subcharts =
            chart.subcharts.iter().map(|it| active.child(it, &it.metadata.name)).collect::<Result<_, _>>()?;
        Ok(active)
    }

    fn child(&self, chart: &'c Chart, name: &'c str) -> Result<Self, Error> {
        Self::new(chart, name, format!("{}/charts/{name}", self.path))
    }

    /// Applies aliases, tags and conditions. `prefix` leads from the top of `values` to this chart's.
    fn select(&mut self, values: &Map, prefix: &str) -> Result<(), Error> {
        if self.dependencies.is_empty() {
            return Ok(());
        }
        self.apply_aliases()?;
        let values = values.deep_copy(0)?;
        coalesce(self, &values, Nulls::Delete)?;
        let disabled: Vec<_> = self.dependencies.extract_if(.., |it| !is_enabled(it, &values, prefix)).collect();
        self.subcharts.retain(|subchart| disabled.iter().all(|it| it.local_name() != subchart.name));
        self.subcharts
            .iter_mut()
            .try_for_each(|subchart| subchart.select(&values, &format!("{prefix}{}.", subchart.name)))
    }

    /// Puts the subcharts that are not declared first, and then one for each declaration.
    fn apply_aliases(&mut self) -> Result<(), Error> {
        let is_declared = |subchart: &mut Self| self.dependencies.iter().any(|it| provides(subchart.chart, it));
        let mut declared: Vec<_> = self.subcharts.extract_if(.., is_declared).collect();
        for dependency in &self.dependencies {
            let Some(chart) = self.chart.subcharts.iter().find(|chart| provides(chart, dependency)) else { continue };
            let name = dependency.local_name();
            let ready = declared.extract_if(.., |it| std::ptr::eq(it.chart, chart) && it.name == name).next();
            self.subcharts.push(ready.map_or_else(|| self.child(chart, name), Ok)?);
        }
        Ok(())
    }

    /// Copies what `import-values` names from the subcharts' defaults to this chart's, whose own win.
    fn import_values(&mut self) -> Result<()> {
        self.subcharts.iter_mut().try_for_each(Self::import_values)?;
        if self.dependencies.is_empty() {
            return Ok(());
        }
        let values = Map::new();
        coalesce(self, &values, Nulls::Keep)?;
        let imported = Map::new();
        for dependency in &self.dependencies {
            for import in &dependency.import_values {
                let Some(Value::Map(found)) = values.at_path(&format!("{}.{}", dependency.local_name(), import.child))
                else {
                    continue;
                };
                // Shared unless empty: in Helm, two imports to one place also change the first subchart's values.
                let found = if found.len() == 0 { Map::new() } else { found };
                let keys = import.parent.rsplit('.').filter(|_| import.parent != ".");
                let placed = keys.fold(found, |inner, key| Map::of([(key, inner.into())]));
                fill(&imported, &placed, Nulls::Keep, 0)?;
            }
        }
        self.defaults = values.deep_copy(0)?;
        fill(&self.defaults, &imported.deep_copy(0)?, Nulls::Keep, 0)
    }
}

fn provides(chart: &Chart, dependency: &Dependency) -> bool {
    let fits =
        |constraint: Constraint| chart.metadata.version.parse().is_ok_and(|version| constraint.matches(&version));
    chart.metadata.name == dependency.name && dependency.version.parse().is_ok_and(fits)
}

/// The first condition that is a boolean decides. Without one, any true tag enables, and else any false one disables.
fn is_enabled(dependency: &Dependency, values: &Map, prefix: &str) -> bool {
    let flag = |value| if let Some(Value::Bool(flag)) = value { Some(flag) } else { None };
    let mut conditions = dependency.condition.trim().split(',').filter(|path| !path.is_empty());
    let by_tags = || dependency.tags.iter().filter_map(|tag| flag(values.get_map("tags")?.get(tag))).max();
    conditions.find_map(|path| flag(values.at_path(&format!("{prefix}{path}")))).or_else(by_tags).unwrap_or(true)
}
