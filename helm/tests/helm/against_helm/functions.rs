//! Every function, with arguments of the right types and of wrong ones.

use std::collections::BTreeSet;

use super::{assert_same_as_helm, rng, scaled};
use crate::files;

/// Functions by their parameters, one letter each for a kind of [`samples`]. A function may be listed again.
const SIGNATURES: &[(&str, &str)] = &[
    ("", "hello list dict add addf cat quote squote print println concat coalesce all any keys seq"),
    (
        "s",
        "trim upper lower title untitle swapcase camelcase snakecase kebabcase nospace initials sha1sum sha256sum \
           sha512sum adler32sum atoi b64enc b32enc regexQuoteMeta fail getHostByName html js urlquery quote toYaml toJson",
    ),
    ("e", "b64dec b32dec"),
    ("p", "base dir clean ext isAbs osBase osDir osClean osExt osIsAbs"),
    ("u", "urlParse"),
    ("U", "urlJoin"),
    ("v", "semver"),
    ("j", "fromJson fromJsonArray mustFromJson fromYaml fromYamlArray"),
    ("o", "fromToml"),
    (
        "a",
        "toString toStrings int int64 float64 toDecimal add1 add1f ceil floor empty not len typeOf kindOf deepCopy \
           mustDeepCopy toYaml toYamlPretty toJson mustToJson toPrettyJson mustToPrettyJson toRawJson mustToRawJson \
           sortAlpha duration call default html js urlquery",
    ),
    ("n", "int int64 float64 toDecimal add1 add1f ceil floor duration toYaml toJson"),
    ("d", "durationRound"),
    (
        "l",
        "first mustFirst last mustLast rest mustRest initial mustInitial reverse mustReverse compact mustCompact uniq \
           mustUniq sortAlpha toStrings slice",
    ),
    ("m", "keys values toToml"),
    ("i", "until seq"),
    ("t", "unixEpoch htmlDate"),
    ("ss", "trimAll trimall trimPrefix trimSuffix contains hasPrefix hasSuffix splitList split eq lt"),
    ("is", "trunc repeat indent nindent abbrev wrap"),
    ("ii", "seq"),
    ("il", "chunk mustChunk"),
    ("li", "slice mustSlice index"),
    ("rs", "regexMatch mustRegexMatch regexFind mustRegexFind"),
    ("cv", "semverCompare"),
    ("Lt", "date"),
    ("LT", "toDate mustToDate"),
    ("dt", "dateModify date_modify mustDateModify must_date_modify"),
    ("tz", "htmlDateInZone"),
    ("sa", "required tpl include"),
    ("sl", "join"),
    ("ya", "typeIs typeIsLike kindIs"),
    ("fa", "printf"),
    ("fn", "printf"),
    ("nn", "add sub mul div mod max biggest min maxf minf addf subf mulf divf eq ne lt le gt ge"),
    (
        "aa",
        "eq ne lt le gt ge and or default deepEqual coalesce all any cat quote squote print println list tuple dict",
    ),
    ("la", "append push mustAppend mustPush prepend mustPrepend without mustWithout"),
    ("al", "has mustHas"),
    ("ll", "concat"),
    ("mk", "get unset hasKey pick omit index"),
    ("mm", "merge mustMerge mergeOverwrite mustMergeOverwrite"),
    ("ni", "round"),
    ("aab", "ternary"),
    ("aaa", "eq and or dict print"),
    ("sss", "replace"),
    ("ssi", "plural"),
    ("sis", "splitn"),
    ("iis", "substr abbrevboth"),
    ("iss", "wrapWith"),
    ("iii", "untilStep seq"),
    ("nin", "round"),
    ("nnn", "add mul addf subf mulf divf"),
    ("lii", "slice"),
    ("mka", "set"),
    ("mkk", "index"),
    ("kmm", "pluck"),
    ("faa", "printf"),
    ("rsi", "regexFindAll mustRegexFindAll regexSplit mustRegexSplit"),
    ("rsR", "regexReplaceAll mustRegexReplaceAll regexReplaceAllLiteral mustRegexReplaceAllLiteral"),
    ("Ltz", "dateInZone date_in_zone"),
    ("kkam", "dig"),
    ("ssss", "lookup"),
];

/// The functions that are random, slow or tied to the clock, in templates that show only what is always the same.
const SHAPES: &str = include_str!("shapes.txt");

/// Arguments of one kind, one a line under `[letter]`.
fn samples(kind: char) -> Vec<&'static str> {
    if kind == 'a' {
        return "snlmb".chars().flat_map(samples).collect();
    }
    let lines = include_str!("arguments.txt").lines().skip_while(|line| !line.starts_with(&format!("[{kind}]")));
    lines.skip(1).take_while(|line| !line.is_empty()).collect()
}

fn call(name: &str, arguments: &[&str]) -> String {
    // Helm's keys come in random order, its clock runs on, and its decoders' messages are their own.
    let show = match name {
        "keys" => "{{ sortAlpha $r }}",
        "values" => "{{ toStrings $r | sortAlpha }}",
        "date" | "dateInZone" | "date_in_zone" if !samples('t').contains(arguments.get(1).unwrap_or(&"")) => "",
        "fromJson" | "fromYaml" | "fromToml" => {
            r#"{{ if hasKey $r "Error" }}error{{ else }}{{ $r }} {{ toJson $r }}{{ end }}"#
        }
        "fromJsonArray" | "fromYamlArray" => {
            r#"{{ regexReplaceAll "(?s)\"(invalid char|unexpected end|error conv).*" (toJson $r) "" }}"#
        }
        _ => r#"{{ printf "%v" $r }} {{ toJson $r }}"#,
    };
    format!("{{{{ $r := {name} {} }}}}{{{{ typeOf $r }}}} {show}", arguments.join(" "))
}

fn is_documented_difference(case: &str) -> bool {
    let has = |parts: &[&str]| parts.iter().any(|part| case.contains(part));
    has(&["chunk -", "Chunk -"])
        || (has(&["\\xff"]) && has(&["snakecase", "kebabcase", "egex", "toToml", "toYamlPretty"]))
}

#[test]
#[ignore = "needs helm"]
fn functions_agree_on_fitting_and_unfitting_arguments() {
    let mut rng = rng();
    let mut cases = Vec::new();
    let anything = samples('a');
    for (kinds, names) in SIGNATURES {
        let pools: Vec<_> = kinds.chars().map(samples).collect();
        for name in names.split_whitespace() {
            for round in scaled(30) {
                let mut arguments: Vec<_> = pools.iter().map(|pool| pool[rng.usize(..pool.len())]).collect();
                let place = rng.usize(..arguments.len().max(1));
                match (round % 30, arguments.get_mut(place)) {
                    (0, Some(argument)) => *argument = ["nil", ".Values.missing", "(.Values.missing)"][rng.usize(..3)],
                    (1 | 2, Some(argument)) => *argument = anything[rng.usize(..anything.len())],
                    (3, _) => drop(arguments.pop()),
                    _ => {}
                }
                cases.push(call(name, &arguments));
            }
        }
    }
    cases.retain(|case| !is_documented_difference(case));
    assert_same_as_helm(&cases, &files(&[]));
}

#[test]
#[ignore = "needs helm"]
fn random_and_cryptographic_functions_agree_in_shape() {
    assert_same_as_helm(&SHAPES.lines().collect::<Vec<_>>(), &files(&[]));
}

#[test]
fn every_function_is_compared_with_helm() {
    let listed = SIGNATURES.iter().flat_map(|(_, names)| names.split_whitespace());
    let listed: BTreeSet<_> = listed.chain(SHAPES.split(|c: char| !c.is_alphanumeric())).collect();
    assert_eq!(helm::function_names().filter(|name| !listed.contains(name)).collect::<Vec<_>>(), [""; 0]);
}

/// Helm cannot list its functions, so they are read from its executable.
#[test]
#[ignore = "needs helm"]
fn helm_has_no_function_that_is_missing_here() {
    let path = std::env::split_paths(&std::env::var_os("PATH").unwrap())
        .map(|folder| folder.join("helm"))
        .find(|path| path.is_file());
    let executable = std::fs::read(path.expect("helm must be on PATH")).unwrap();
    let tables = map_literals(&executable);
    let mut theirs = BTreeSet::new();
    // One name each from Go's table, Sprig's and Helm's.
    for known in ["urlquery", "mustRegexSplit", "fromYamlArray"] {
        let found: Vec<_> = tables.iter().filter(|keys| keys.contains(&known)).flatten().copied().collect();
        assert!(found.len() > 10, "the table with {known} was not found");
        theirs.extend(found);
    }
    assert!(theirs.len() > 220, "found only {theirs:?}");
    theirs.retain(|name| !name.starts_with("_html_template") && !helm::function_names().any(|ours| ours == *name));
    assert_eq!(Vec::from_iter(theirs), ["env", "expandenv"], "Helm removes only these from Sprig");
}

/// The keys of each map literal in a Go program for x86-64. Each key is loaded as `lea rcx, [text]; mov edi, length`.
fn map_literals(elf: &[u8]) -> Vec<Vec<&str>> {
    let number = |at: usize| u32::from_le_bytes(elf[at..at + 4].try_into().unwrap()) as usize;
    let mut tables: Vec<Vec<&str>> = Vec::new();
    let mut previous = 0;
    for at in bstr::ByteSlice::find_iter(elf, b"\x48\x8d\x0d").filter(|at| elf[at + 7] == 0xbf) {
        let key = elf.get(at + 7 + number(at + 3)..).and_then(|rest| str::from_utf8(rest.get(..number(at + 8))?).ok());
        if at - std::mem::replace(&mut previous, at) > 160 {
            tables.push(Vec::new());
        }
        tables.last_mut().unwrap().extend(key);
    }
    tables
}
