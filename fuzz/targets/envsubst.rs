//! A value, a line break, and a manifest with `$name` and `${name}`, through substitution, parsing and filling in.
//!
//! The three modules are compiled in from their files, since they are private and their crate is slow to build.
#![no_main]
#![allow(dead_code, reason = "the target uses a part of each module")]

#[path = "../../deployer/src/render/pyyaml.rs"]
mod pyyaml;
#[path = "../../deployer/src/render/slots.rs"]
mod slots;
#[path = "../../deployer/src/package/variables.rs"]
mod variables;

use helm::yaml::{self, to_string as yaml_text};
use slots::{Slot, Slots};

const MAX_OUTPUT_BYTES: usize = 1 << 20;

fn too_much_output() -> String {
    "too much output".into()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    assert_eq!(variables::substitute(text, |_| None::<&str>), text);
    let (value, template) = text.split_once('\n').unwrap_or(("", text));
    // The slots' mark is random, and a finding must repeat.
    fastrand::seed(0);
    let mut slots = Slots::new();
    let words = [Slot::Text(value.into()), Slot::String(value.into()), Slot::Integer("7".into())];
    let words = words.map(|slot| slots.add(slot));
    let expanded = variables::substitute(template, |name| words.get(name.len() % 4));
    slots.elide(&expanded);
    for mut node in yaml::documents(&expanded).map_while(Result::ok) {
        let _ = slots.fill(&mut node).and_then(|()| node.to_json());
    }
});
