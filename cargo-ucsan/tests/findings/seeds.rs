//! Seed files: as people save them, damaged, and after the source has changed.

use std::fs;
use std::path::Path;

use crate::common::{build, explore_with, stored, written};
use serde_json::{Value, json};
use ucsan_findings::{Error, Replay, Seed, SeedSolver};

const STORED: &str = include_str!("../fixtures/shapes-1.seed");

fn load(bytes: &[u8]) -> Result<Seed, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let seed = Seed::load(file.path());
    assert_eq!(fs::read(&file).unwrap(), bytes);
    seed
}

#[test]
fn a_seed_of_the_first_schema_replays() {
    let (seed, program) = stored();
    let seed = seed.bind(&program).unwrap();
    let replayed = seed.replay(Path::new("seed")).unwrap();
    assert!(
        matches!(&replayed, Replay::Occurs(finding) if STORED.contains(&finding.id)),
        "{replayed:#?}"
    );
}

#[test]
fn an_answer_far_from_the_listed_bytes_is_refused() {
    let far = STORED.replace(
        "\"start\": 0, \"bytes\": \"00 09\"",
        "\"start\": 200000000, \"bytes\": \"00 09\"",
    );
    let (seed, (_, program)) = (load(far.as_bytes()).unwrap(), stored());
    let seed = seed.bind(&program).unwrap();
    let mut solver = SeedSolver::new(&seed);
    solver.add("buf[1] == 9".parse().unwrap()).unwrap();
    let error = solver.solve().map(drop).unwrap_err().to_string();
    assert!(error.contains("grow by more than the limit"), "{error}");
}

#[test]
fn a_long_array_of_structs_is_walked_once() {
    let far = STORED.replace("\"start\": 4, ", "\"start\": 1048576, ");
    let (seed, (_, program)) = (load(far.as_bytes()).unwrap(), stored());
    let seed = seed.bind(&program).unwrap();
    let mut solver = SeedSolver::new(&seed);
    solver.add("s->next->wide".parse().unwrap()).unwrap();
    let solved = solver.solve().unwrap().unwrap();
    let described = solved.bind(&program).unwrap().describe().to_string();
    assert!(described.contains("wide"), "{described}");
}

#[test]
fn editors_change_nothing() {
    let meaning = |bytes: &[u8]| serde_json::to_value(load(bytes).unwrap()).unwrap();
    let wide = format!("\u{feff}{}", STORED.replace('\n', "\r\n"));
    for variant in [
        wide.clone().into_bytes(),
        wide.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        wide.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        format!(
            "// from a \"fuzzer\n\n{}  \n",
            STORED.replace("\"objects\"", "/* the input */\t\"objects\"")
        )
        .into(),
        STORED.replace("\n  ]", ",\n  ]").into(),
        STORED
            .replacen('{', "{\"note\": [\"a later field\"],", 1)
            .into(),
    ] {
        assert_eq!(meaning(&variant), meaning(STORED.as_bytes()));
    }
}

#[test]
fn a_bad_file_gets_its_cause() {
    let edited = |from: &str, to: &str| STORED.replacen(from, to, 1).into_bytes();
    for (bytes, cause) in [
        (STORED.as_bytes()[..STORED.len() / 2].to_vec(), "cut short"),
        (Vec::new(), "cut short"),
        (
            edited("\"schema\": 1", "\"schema\": 3"),
            "update cargo-ucsan",
        ),
        (b"\x80\x04\x95\x10\0\0\0\0\0\0\0".to_vec(), "Python pickle"),
        (b"{}".to_vec(), "no `schema`"),
        (edited("\"bytes\": \"", "\"bytes\": \"g"), "hexadecimal"),
        (edited("\"parent\": ", "\"parent\": 9"), "after its parent"),
        (
            edited("\"start\": 0", "\"start\": 2147483647"),
            "beyond the limit",
        ),
        (
            edited("\"bytes\"", &format!("\"x\": {}", "[".repeat(100_000))),
            "not a",
        ),
    ] {
        let error = load(&bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_seed_outlives_edits_and_passes_once_the_bug_is_fixed() {
    let bad = "int pick(void);\nint f(void) {\n int t[4] = {0};\n return t[pick() & 7];\n}\n";
    let (folder, recipe) = written(&[("a.c", bad)]);
    let seed = explore_with(recipe, "f", |_| {}).seed();
    let after = |text: String| {
        fs::write(folder.path().join("a.c"), text).unwrap();
        let program = build(&seed);
        let seed = seed.bind(&program)?;
        Ok::<_, Error>((seed.replay(Path::new("seed"))?, seed.changes().join("; ")))
    };
    let (replayed, changes) = after(bad.into()).unwrap();
    assert!(matches!(replayed, Replay::Occurs(_)) && changes.is_empty());
    let grown = format!(
        "int other(void);\nint g(int n) {{ return n ? other() : 1; }}\n{}",
        bad.replace(" return", " other();\n return")
    );
    let (replayed, changes) = after(grown).unwrap();
    assert!(matches!(replayed, Replay::Occurs(_)) && changes.contains("a.c has changed"));
    let (replayed, _) = after(bad.replace('7', "3")).unwrap();
    assert!(matches!(replayed, Replay::Passes(_)));
    let (_, changes) = after(bad.replace("pick()", "0")).unwrap();
    assert!(changes.contains("`pick()` is no longer in the program"));
    let error = after(bad.replace(" f(", " h(")).unwrap_err();
    assert!(error.to_string().contains("no longer defines `f`"));
}

#[test]
fn a_seed_cannot_turn_confinement_off() {
    let (_, program) = stored();
    let text = STORED.replace("\"unconfined\": false", "\"unconfined\": true");
    assert_ne!(text, STORED);
    let seed = load(text.as_bytes()).unwrap();
    assert!(!seed.bind(&program).unwrap().task.switches.unconfined);
}

/// Replaces one value somewhere in `value`.
fn mutate(value: &mut Value, random: &mut fastrand::Rng) {
    let children: Vec<&mut Value> = match value {
        Value::Array(items) if random.u8(0..8) == 0 => return random.shuffle(items),
        Value::Array(items) if random.u8(0..8) == 0 => return items.truncate(items.len() / 2),
        Value::Array(items) => items.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        Value::Number(_) => {
            let numbers = [
                0,
                1,
                2,
                3,
                5,
                8,
                64,
                129,
                -1,
                -9,
                1 << 20,
                1 << 28,
                (1 << 31) - 1,
                (1i64 << 32) - 1,
            ];
            return *value = json!(random.choice(numbers));
        }
        Value::Bool(flag) => return *flag = !*flag,
        _ => {
            let texts = [
                "",
                "0",
                "ff",
                "ff ff ff ff ff ff ff ff ff",
                "0xffffffffffffffff",
                "lazy",
                "Extract",
                "Input",
                "parameter",
                "Table",
            ];
            return *value = json!(random.choice(texts));
        }
    };
    if let Some(child) = random.choice(children) {
        mutate(child, random);
    }
}

/// `UCSAN_FUZZ_CASES` makes it run for longer.
#[test]
fn no_seed_panics() {
    let (_, program) = stored();
    let (mut random, mut opened) = (fastrand::Rng::with_seed(10), 0);
    let original: Value = serde_json::from_str(STORED).unwrap();
    for case in 0..crate::common::fuzz_cases(600) {
        let mut json = original.clone();
        for _ in 0..random.usize(1..4) {
            let part = random
                .choice([
                    "objects",
                    "objects",
                    "objects",
                    "terms",
                    "conditions",
                    "options",
                ])
                .unwrap();
            mutate(&mut json[part], &mut random);
        }
        let mut bytes = json.to_string().into_bytes();
        if random.u8(0..8) == 0 {
            let at = random.usize(0..bytes.len());
            bytes[at] = random.u8(..);
        }
        let Ok(seed) = load(&bytes) else { continue };
        let Ok(seed) = seed.bind(&program) else {
            continue;
        };
        opened += 1;
        let mut solver = SeedSolver::new(&seed);
        assert!(solver.describe().starts_with("entry"));
        _ = solver.keep_path();
        let constraint = "buf[1] == 9 && s->next->wide".parse().unwrap();
        if case % 4 == 0 && solver.add(constraint).is_ok() {
            _ = solver.solve();
        }
        if case % 16 == 1 {
            _ = seed.reproducer(Path::new("repro.c"));
        }
    }
    assert!(opened > 100);
}
