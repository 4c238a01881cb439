//! Explores the programs in `tests/programs`, or one that a test writes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;
use ucsan_findings::{Finding, Manager, Recipe, Report, Seed};

pub struct Explored {
    pub manager: Manager,
    pub report: Report,
}

/// Shared by all tests, so that each program is built once.
pub fn out() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("findings")
}

pub fn recipe(file: &str) -> Recipe {
    Recipe::new(
        Path::new(env!("CARGO_MANIFEST_DIR")),
        [format!("tests/programs/{file}")],
    )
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

impl Explored {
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
