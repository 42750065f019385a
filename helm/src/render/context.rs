//! The object that a template starts with: `.Values`, `.Chart`, `.Release`, `.Capabilities`, `.Files`, `.Subcharts`.

use super::tree::Active;
use super::{Capabilities, Options, Release};
use crate::value::{List, ListType, Map, MapType, RecordType, Str, Value};
use crate::{Dependency, Maintainer};

const HELM_VERSION: &str = "v3.19.0";

/// Each chart with its top object, which all of that chart's templates share.
pub(super) fn contexts<'t, 'c>(root: &'t Active<'c>, values: Map, options: &Options) -> Vec<(&'t Active<'c>, Map)> {
    let mut builder = Builder {
        release: release(&options.release),
        capabilities: capabilities(&options.capabilities),
        all: Vec::new(),
    };
    builder.add(root, values, true);
    builder.all
}

struct Builder<'t, 'c> {
    release: Value,
    capabilities: Value,
    all: Vec<(&'t Active<'c>, Map)>,
}

impl<'t, 'c> Builder<'t, 'c> {
    fn add(&mut self, active: &'t Active<'c>, values: Map, is_root: bool) -> Value {
        let subcharts = active.subcharts.iter().map(|subchart| {
            (Str::new(subchart.name), self.add(subchart, values.get_map(subchart.name).unwrap_or_else(Map::new), false))
        });
        let subcharts: Map = subcharts.collect();
        let files =
            active.chart.files.iter().map(|(path, content)| (Str::new(path), Value::Bytes(Str::new(&**content))));
        let context = Map::of([
            ("Capabilities", self.capabilities.clone()),
            (
                "Chart",
                RecordType::Chart.with([("Metadata", "", metadata(active)), ("IsRoot", "IsRoot", is_root.into())]),
            ),
            ("Files", files.collect::<Map>().typed(MapType::Files).into()),
            ("Release", self.release.clone()),
            ("Subcharts", subcharts.into()),
            ("Values", values.typed(MapType::Values).into()),
        ]);
        self.all.push((active, context.clone()));
        context.into()
    }
}

fn release(release: &Release) -> Value {
    Value::Map(Map::of([
        ("Name", (&release.name).into()),
        ("Namespace", (&release.namespace).into()),
        ("IsUpgrade", release.is_upgrade.into()),
        ("IsInstall", (!release.is_upgrade).into()),
        ("Revision", Value::int(release.revision)),
        ("Service", "Helm".into()),
    ]))
}

fn capabilities(Capabilities { kube_version: kube, api_versions }: &Capabilities) -> Value {
    let kube = RecordType::KubeVersion.with([
        ("Version", "Version", (&kube.version).into()),
        ("Major", "Major", (&kube.major).into()),
        ("Minor", "Minor", (&kube.minor).into()),
    ]);
    // Charts test the printed form of this struct, so it has Helm's four fields.
    let helm = RecordType::HelmVersion.with([
        ("Version", "version?", HELM_VERSION.into()),
        ("GitCommit", "git_commit?", "".into()),
        ("GitTreeState", "git_tree_state?", "".into()),
        ("GoVersion", "go_version?", "".into()),
    ]);
    RecordType::Capabilities.with([
        ("KubeVersion", "KubeVersion", kube),
        ("APIVersions", "APIVersions", list(ListType::ApiVersions, api_versions, Value::from)),
        ("HelmVersion", "HelmVersion", helm),
    ])
}

fn list<'a, T>(go_type: ListType, items: &'a [T], convert: impl Fn(&'a T) -> Value) -> Value {
    List::new(go_type, items.iter().map(convert).collect()).or_nil().into()
}

fn metadata(active: &Active) -> Value {
    let it = &active.chart.metadata;
    let annotations: Map = it.annotations.iter().map(|(key, value)| (Str::new(key), value.into())).collect();
    let annotations = if annotations.len() == 0 { Map::nil() } else { annotations };
    RecordType::Metadata.with([
        ("Name", "name?", active.name.into()),
        ("Home", "home?", (&it.home).into()),
        ("Sources", "sources?", list(ListType::Strings, &it.sources, Value::from)),
        ("Version", "version?", (&it.version).into()),
        ("Description", "description?", (&it.description).into()),
        ("Keywords", "keywords?", list(ListType::Strings, &it.keywords, Value::from)),
        ("Maintainers", "maintainers?", list(ListType::Maintainers, &it.maintainers, maintainer)),
        ("Icon", "icon?", (&it.icon).into()),
        ("APIVersion", "apiVersion?", (&it.api_version).into()),
        ("Condition", "condition?", (&it.condition).into()),
        ("Tags", "tags?", (&it.tags).into()),
        ("AppVersion", "appVersion?", (&it.app_version).into()),
        ("Deprecated", "deprecated?", it.deprecated.into()),
        ("Annotations", "annotations?", annotations.typed(MapType::Strings).into()),
        ("KubeVersion", "kubeVersion?", (&it.kube_version).into()),
        ("Dependencies", "dependencies?", list(ListType::Dependencies, &active.dependencies, |it| dependency(it))),
        ("Type", "type?", (&it.kind).into()),
    ])
}

fn maintainer(it: &Maintainer) -> Value {
    RecordType::Maintainer.with([
        ("Name", "name?", (&it.name).into()),
        ("Email", "email?", (&it.email).into()),
        ("URL", "url?", (&it.url).into()),
    ])
}

fn dependency(it: &Dependency) -> Value {
    let imports = list(ListType::Any, &it.import_values, |import| {
        Map::of([("child", (&import.child).into()), ("parent", (&import.parent).into())]).typed(MapType::Strings).into()
    });
    RecordType::Dependency.with([
        ("Name", "name", it.local_name().into()),
        ("Version", "version?", (&it.version).into()),
        ("Repository", "repository", (&it.repository).into()),
        ("Condition", "condition?", (&it.condition).into()),
        ("Tags", "tags?", list(ListType::Strings, &it.tags, Value::from)),
        ("Enabled", "enabled?", true.into()),
        ("ImportValues", "import-values?", imports),
        ("Alias", "alias?", (&it.alias).into()),
    ])
}
