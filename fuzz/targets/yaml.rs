//! Any text. What can be read is written, and must read back the same.
#![no_main]

use helm::yaml;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for value in yaml::documents(text).map_while(Result::ok).filter_map(|node| node.to_json().ok()) {
        let written = yaml::to_string(&value);
        assert_eq!(yaml::to_json(&written), Ok(value), "written as {written:?}");
    }
});
