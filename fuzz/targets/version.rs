//! A version, a `;` and a constraint. A version that is printed reads back the same.
#![no_main]

use helm::version::{Constraint, Version};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (version, constraint) = text.trim_end().split_once(';').unwrap_or(("1.2.3", text));
    let _ = version.parse::<helm::KubeVersion>();
    let constraint = constraint.parse::<Constraint>();
    let Ok(version) = version.parse::<Version>() else { return };
    assert!(version.to_string().parse::<Version>().unwrap().precedence(&version).is_eq());
    let _ = constraint.map(|constraint| constraint.matches(&version));
});
