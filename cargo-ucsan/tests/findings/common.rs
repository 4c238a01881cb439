//! Explores the programs in `tests/programs`, or one that a test writes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use ucsan_findings::{AssumptionKind, Builder, Finding, Manager, Recipe, Report, Seed};
use ucsan_model::Program;

pub struct Explored {
    pub manager: Manager,
    pub report: Report,
}

/// Shared by all tests, so that each program is built once.
pub fn out() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("findings")
}

pub fn recipe(file: &str) -> Recipe {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    Recipe::new(folder, [format!("tests/programs/{file}")])
}

/// A folder with these files, and a recipe for them.
pub fn written(files: &[(&str, &str)]) -> (TempDir, Recipe) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        ucsan_model::files::write_atomic(&folder.path().join(name), text.as_bytes()).unwrap();
    }
    let recipe = Recipe::new(folder.path(), files.iter().map(|(name, _)| name));
    (folder, recipe)
}

pub fn explore_with(recipe: Recipe, entry: &str, adjust: impl FnOnce(&mut Manager)) -> Explored {
    let mut manager = Manager::new(recipe, entry, &out()).unwrap();
    (manager.task.jobs, manager.task.budget) = (1, Duration::from_secs(30));
    // Far more than is needed, so that no result depends on the load.
    manager.effort = Duration::from_secs(120);
    adjust(&mut manager);
    let report = manager.run().unwrap();
    Explored { manager, report }
}

pub fn explore(file: &str, entry: &str) -> Explored {
    explore_with(recipe(file), entry, |_| {})
}

/// Explores each of some entries of one C file with this text.
pub fn explore_text<const N: usize>(text: &str, entries: [&str; N]) -> [Explored; N] {
    let (_folder, recipe) = written(&[("a.c", text)]);
    entries.map(|entry| explore_with(recipe.clone(), entry, |_| {}))
}

pub fn build(seed: &Seed) -> Program {
    Builder::new(out()).build(seed.recipe()).unwrap().program
}

/// The stored seed of `draw` in shapes.c, whose `index` is 4, and its program. The seed names a
/// folder that does not exist; its source is found below the working one.
pub fn stored() -> (Seed, Program) {
    let mut seed = Seed::load("tests/fixtures/shapes-1.seed".as_ref()).unwrap();
    seed.relocate(Path::new("/")).unwrap();
    let program = build(&seed);
    (seed, program)
}

impl Explored {
    pub fn assumed(&self) -> Vec<AssumptionKind> {
        self.only().assumptions.iter().map(|a| a.kind).collect()
    }

    pub fn only(&self) -> &Finding {
        let [only] = &self.report.findings[..] else {
            panic!("expected one finding, not {:#?}", self.report);
        };
        only
    }

    pub fn seed(&self) -> Seed {
        Seed::load(&self.only().seed).unwrap()
    }
}

/// How many cases a property test tries: `usual`, or what `UCSAN_FUZZ_CASES` says.
pub fn fuzz_cases(usual: usize) -> usize {
    std::env::var("UCSAN_FUZZ_CASES").map_or(usual, |cases| cases.parse().unwrap())
}
