//! The offline solver.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;
use ucsan_findings::{BoundSeed, Builder, Error, Replay, Seed, SeedSolver};

/// Gives `test` the stored seed of `draw` in shapes.c, whose `index` is 4.
fn with_seed(test: impl FnOnce(&BoundSeed<'_>, &dyn Fn(&Seed) -> Outcome)) {
    let mut seed = Seed::load("tests/fixtures/shapes-1.seed".as_ref()).unwrap();
    seed.relocate(Path::new("/")).unwrap();
    let program = Builder::new(crate::common::out())
        .build(seed.recipe())
        .unwrap()
        .program;
    let bound = seed.bind(&program).unwrap();
    let before = values(&bound);
    test(&bound, &|edited| {
        let edited = edited.bind(&program).unwrap();
        let changed = values(&edited)
            .into_iter()
            .filter(|(name, value)| match before.get(name) {
                Some(old) => old != value,
                None => !["0", "0.0", "NULL", "RED", "{00 00 00 00}"].contains(&&**value),
            });
        let changed: Vec<_> = changed
            .map(|(name, value)| format!("{name} = {value}"))
            .collect();
        let fails = matches!(edited.replay(Path::new("seed")).unwrap(), Replay::Occurs(_));
        Outcome {
            changed: changed.join(", "),
            fails,
        }
    });
}

#[derive(Debug, PartialEq)]
struct Outcome {
    changed: String,
    fails: bool,
}

fn values(seed: &BoundSeed<'_>) -> BTreeMap<String, String> {
    let json: Value = serde_json::from_str(&seed.describe().to_json()).unwrap();
    let fields = json["objects"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|o| o["fields"].as_array().unwrap());
    let text = |value: &Value| {
        value
            .as_str()
            .unwrap()
            .split('(')
            .next()
            .unwrap()
            .trim()
            .to_owned()
    };
    fields
        .map(|field| {
            (
                field["name"].as_str().unwrap().to_owned(),
                text(&field["value"]),
            )
        })
        .collect()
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
            let edited = solve(seed, text, false).unwrap().unwrap();
            assert_eq!(
                outcome(&edited),
                Outcome {
                    changed: changed.into(),
                    fails
                },
                "{text}"
            );
        }
    });
}

#[test]
fn a_global_keeps_the_rest_of_its_initialiser() {
    with_seed(|seed, outcome| {
        let edited = solve(seed, "settings.first > 10 && settings.third >= 30", false)
            .unwrap()
            .unwrap();
        let expected = "settings.first = 11, settings.second = 20, settings.third = 30";
        assert_eq!(outcome(&edited).changed, expected);
    });
}

#[test]
fn the_kept_path_says_whether_it_can_still_fail() {
    with_seed(|seed, outcome| {
        let edited = solve(seed, "index != 4 && index != 5", true)
            .unwrap()
            .unwrap();
        assert_eq!(
            outcome(&edited),
            Outcome {
                changed: "index = 6".into(),
                fails: true
            }
        );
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
        assert!(
            solve(seed, &("1+".repeat(499) + "1"), false)
                .unwrap()
                .is_some()
        );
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
        assert!(
            solver
                .available_fields(shape)
                .iter()
                .all(|path| solver.field(shape, path).is_ok())
        );
        solver
            .add(solver.param("index").unwrap().less(0u32))
            .unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("edited.seed");
        assert!(solver.save(&path).unwrap().is_none() && !path.exists());
        solver.reset();
        let (x, measured) = (
            solver.field(shape, "origin.x").unwrap(),
            solver.external_return(0).unwrap(),
        );
        solver
            .add(measured.clone().equals(77).and(x.equals(measured + 1)))
            .unwrap();
        solver.save(&path).unwrap();
        assert_eq!(
            outcome(&Seed::load(&path).unwrap()).changed,
            "s->origin.x = 78"
        );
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
        for _ in 0..crate::common::fuzz_cases(1500) {
            let mut text = String::new();
            for position in 0..2 * random.usize(0..4) + 1 {
                while random.u8(0..6) == 0 {
                    text += random.choice(&noise).unwrap();
                }
                let word = *random
                    .choice(if position % 2 == 0 {
                        &atoms
                    } else {
                        &operators
                    })
                    .unwrap();
                text += &match (position % 2, random.u8(0..8)) {
                    (0, 0) => format!("{word}[{}]", random.choice(&atoms).unwrap()),
                    _ => word.into(),
                };
            }
            let mut solver = SeedSolver::new(seed);
            if text
                .parse()
                .and_then(|constraint| solver.add(constraint))
                .is_ok()
            {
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
