//! Each line is one `--set` or `--set-string`, laid over those before it.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut values = helm::Values::default();
    for line in text.lines() {
        let _ = match line.strip_prefix('"') {
            Some(line) => values.set_string(line),
            None => values.set(line),
        };
    }
});
