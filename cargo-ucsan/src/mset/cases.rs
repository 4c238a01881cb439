//! Which cases a command works on.

use std::path::Path;

use ucsan_mset::{Case, Suite, folder, generate};

use super::args::{Common, Suites};
use super::{Failure, console};

/// Where cases come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Generator,
    /// The C files in the folder of test cases.
    Folder,
    /// The binaries that were built there earlier.
    Binaries,
}

impl Source {
    /// The generator, unless the user names a folder.
    pub(super) fn unless_named(common: &Common) -> Self {
        match common.test_case_dir {
            Some(_) => Self::Folder,
            None => Self::Generator,
        }
    }

    /// The generator, unless the user names a folder or the default one holds cases.
    pub(super) fn unless_written(common: &Common, folder: &Path) -> Self {
        match folder::has_sources(folder) {
            true => Self::Folder,
            false => Self::unless_named(common),
        }
    }
}

/// The cases that `--suite` and `--filter` leave. There is at least one.
pub(super) fn select(common: &Common, folder: &Path, source: Source) -> Result<Vec<Case>, Failure> {
    let suites: &[Suite] = match (common.suite, source) {
        (Some(Suites::Core), _) | (None, Source::Generator) => &[Suite::Core],
        (Some(Suites::Extended), _) => &[Suite::Extended],
        (Some(Suites::All) | None, _) => &Suite::ALL,
    };
    let read = |contents: folder::Contents| {
        for file in contents.skipped {
            console::warning(format_args!(
                "{} belongs to no case and is skipped; a case is CASE_0.c, CASE_1.c, ... and CASE_validation_0.c, ...",
                file.display()
            ));
        }
        contents.cases
    };
    let mut cases = match source {
        Source::Generator => Suite::ALL.into_iter().flat_map(generate::suite).collect(),
        Source::Folder => read(folder::read(folder)?),
        Source::Binaries => read(folder::read_prebuilt(folder)?),
    };
    let filters = &common.filter;
    cases.retain(|case| filters.is_empty() || filters.iter().any(|text| case.name.contains(text)));
    if cases.is_empty() {
        return Err(Failure::Usage(format!(
            "no case has `{}` in its name; `cargo mset list --suite all` shows the names",
            filters.join("` or `")
        )));
    }
    cases.retain(|case| suites.contains(&case.bug().suite()));
    if cases.is_empty() {
        let problem = "the selected cases are all in another suite; add --suite all";
        return Err(Failure::Usage(problem.into()));
    }
    Ok(cases)
}

pub(super) fn generate(common: &Common, folder: &Path, clean: bool) -> Result<(), Failure> {
    let cases = select(common, folder, Source::Generator)?;
    folder::write(folder, &cases, clean)?;
    let programs = cases.iter().flat_map(Case::programs).count();
    let summary = format!(
        "{} cases, as {programs} programs, in {}",
        cases.len(),
        folder.display()
    );
    console::status(common.quiet, "Generated", summary);
    Ok(())
}
