//! The offline solver.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use ucsan_findings::{BoundSeed, Error, Replay, Seed, SeedSolver};

use crate::common::{fuzz_cases, stored};

/// What an edit did to the stored seed.
#[derive(Debug)]
struct Outcome {
    /// The values that differ, as `name = value, ...`.
    changed: String,
    fails: bool,
}

/// Gives `test` the stored seed, and a way to compare an edited one with it.
fn with_seed(test: impl FnOnce(&BoundSeed<'_>, &dyn Fn(&Seed) -> Outcome)) {
    let (seed, program) = stored();
    let bound = seed.bind(&program).unwrap();
    let before = values(&bound);
    test(&bound, &|edited| {
        let edited = edited.bind(&program).unwrap();
        let mut after = values(&edited);
        after.retain(|name, value| match before.get(name) {
            Some(old) => old != value,
            None => !["0", "0.0", "NULL", "RED", "{00 00 00 00}"].contains(&&**value),
        });
        let changed = after
            .iter()
            .map(|(name, value)| format!("{name} = {value}"));
        Outcome {
            changed: Vec::from_iter(changed).join(", "),
            fails: matches!(edited.replay(Path::new("seed")).unwrap(), Replay::Occurs(_)),
        }
    });
}

fn values(seed: &BoundSeed<'_>) -> BTreeMap<String, String> {
    let json: Value = serde_json::from_str(&seed.describe().to_json()).unwrap();
    let mut values = BTreeMap::new();
    for object in json["objects"].as_array().unwrap() {
        for field in object["fields"].as_array().unwrap() {
            let value = field["value"].as_str().unwrap().split('(').next().unwrap();
            values.insert(field["name"].as_str().unwrap().into(), value.trim().into());
        }
    }
    values
}

fn solve(seed: &BoundSeed<'_>, text: &str, keep_path: bool) -> Result<Option<Seed>, Error> {
    let mut solver = SeedSolver::new(seed);
    if keep_path {
        solver.keep_path()?;
    }
    solver.add(text.parse()?)?;
    solver.solve()
}

#[test]
fn only_what_must_change_does() {
    with_seed(|seed, outcome| {
        for (text, changed, fails) in [
            ("index == 4", "", true),
            ("index < 4", "index = 3", false),
            ("index * 2 + 1 == 11u && index < 9", "index = 5", true),
            ("s->origin.y < -2", "s->origin.y = -3", false),
            ("s->colour == GREEN", "s->colour = GREEN", false),
            ("s->hidden", "s->hidden = 1", true),
            ("s->tilt == -8", "s->tilt = -8", false),
            ("s->corners[1][0] == -300", "s->corners[1][0] = -300", true),
            (
                "s->scale == 1.5",
                "s->bits = 0x3fc00000, s->scale = 1.5",
                true,
            ),
            ("*(int *)((char *)s + 0) == 'a'", "s->origin.x = 97", true),
            (
                "s->next->next->origin.x == 2",
                "s->next = &object, s->next->next = &object, s->next->next->origin.x = 2",
                true,
            ),
            ("buf[3] == 1", "buf = {00 09 00 01}, len = 4", false),
            ("measure() > 77", "measure() = 78", false),
            (
                "result(0) == (index > 3 ? 1 : 2) && index == 4",
                "measure() = 1",
                false,
            ),
        ] {
            let edited = outcome(&solve(seed, text, false).unwrap().unwrap());
            assert_eq!((&*edited.changed, edited.fails), (changed, fails), "{text}");
        }
    });
}

#[test]
fn a_global_keeps_the_rest_of_its_initialiser() {
    with_seed(|seed, outcome| {
        let text = "settings.first > 10 && settings.third >= 30";
        let edited = solve(seed, text, false).unwrap().unwrap();
        let expected = "settings.first = 11, settings.second = 20, settings.third = 30";
        assert_eq!(outcome(&edited).changed, expected);
    });
}

#[test]
fn the_kept_path_says_whether_it_can_still_fail() {
    with_seed(|seed, outcome| {
        let edited = solve(seed, "index != 4 && index != 5", true).unwrap();
        let edited = outcome(&edited.unwrap());
        assert_eq!((&*edited.changed, edited.fails), ("index = 6", true));
        for text in ["index < 4", "index > 6", "s->colour != BLUE"] {
            assert!(solve(seed, text, true).unwrap().is_none(), "{text}");
        }
        for text in [
            "index < 0",
            "s->wide == 8",
            "s == NULL && s->origin.x == 1",
            "-1 < 1u",
        ] {
            assert!(solve(seed, text, false).unwrap().is_none(), "{text}");
        }
    });
}

#[test]
fn mistakes_name_the_remedy() {
    with_seed(|seed, _| {
        for (text, message) in [
            (
                "s->origin.z == 1",
                "`struct point` has no field `z`; its fields are x, y",
            ),
            (
                "size == 1",
                "the names are s, index, buf, len, measure(), settings",
            ),
            ("index = 1", "compare with `==`"),
            ("s.colour", "write `->colour`"),
            ("s->label[4]", "outside an array of 4"),
            ("buf[index]", "must be a constant"),
            ("result(1)", "the seed has 1 result"),
            ("(index", "expected `)` at the end"),
            (&"(".repeat(100), "deeper than the limit of 64"),
            (&"1+".repeat(600), "limit of 1000 tokens"),
        ] {
            let error = solve(seed, text, false).unwrap_err().to_string();
            assert!(error.contains(message), "{text}: {error}");
        }
        let longest = "1+".repeat(499) + "1";
        assert!(solve(seed, &longest, false).unwrap().is_some());
    });
}

#[test]
fn the_rust_interface() {
    with_seed(|seed, outcome| {
        let mut solver = SeedSolver::new(seed);
        let shape = (0..9)
            .find(|&object| solver.available_fields(object).contains(&"origin.x".into()))
            .unwrap();
        assert!(solver.describe().contains(&format!("object {shape}: *s")));
        for path in solver.available_fields(shape) {
            assert!(solver.field(shape, &path).is_ok(), "{path}");
        }
        let index = solver.param("index").unwrap();
        solver.add(index.less(0u32)).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("edited.seed");
        assert!(solver.save(&path).unwrap().is_none() && !path.exists());
        solver.reset();
        let x = solver.field(shape, "origin.x").unwrap();
        let measured = solver.external_return(0).unwrap();
        let both = measured.clone().equals(77).and(x.equals(measured + 1));
        solver.add(both).unwrap();
        solver.save(&path).unwrap();
        let edited = Seed::load(&path).unwrap();
        assert_eq!(outcome(&edited).changed, "s->origin.x = 78");
    });
}

/// `UCSAN_FUZZ_CASES` makes it run for longer.
#[test]
fn no_text_panics() {
    let atoms = "s index buf len s->next s->tilt s->scale s->label s->corners s->origin settings settings.third measure() result(0) \
                 object(1) object(99) BLUE NULL 0 1 7 -1 1.5 2e999 0xffffffffffffffff 170141183460469231731687303715884105727 'a' '\\x";
    let noise = "( ) [ ] . -> ? : ' \" \\ # :: é \0 0x 1e x next (void) (char*) (void**) (float) (uint8_t) & * ! ~ -";
    let operators = "+ - * / % << >> < <= == != & | ^ && ||";
    let [atoms, noise, operators] =
        [atoms, noise, operators].map(|words| words.split(' ').collect::<Vec<_>>());
    with_seed(|seed, _| {
        let (mut random, mut accepted) = (fastrand::Rng::with_seed(6), 0);
        for _ in 0..fuzz_cases(1500) {
            let mut text = String::new();
            for position in 0..2 * random.usize(0..4) + 1 {
                while random.u8(0..6) == 0 {
                    text += random.choice(&noise).unwrap();
                }
                let word = *random.choice([&atoms, &operators][position % 2]).unwrap();
                text += &match (position % 2, random.u8(0..8)) {
                    (0, 0) => format!("{word}[{}]", random.choice(&atoms).unwrap()),
                    _ => word.into(),
                };
            }
            let mut solver = SeedSolver::new(seed);
            let added = text.parse().and_then(|constraint| solver.add(constraint));
            if added.is_ok() {
                accepted += 1;
                // Products and quotients would only measure Z3.
                if accepted % 8 == 0 && !text.contains(['*', '/', '%', '.']) {
                    _ = solver.solve();
                }
            }
        }
        assert!(accepted > 100);
    });
}
