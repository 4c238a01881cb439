//! Which cases a command works on.

use ucsan_mset::{Case, Suite, folder, generate};

use super::args::Suites;
use super::context::Context;
use crate::shell::Failure;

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
    pub(super) fn unless_named(context: &Context) -> Self {
        match context.choice.test_case_dir {
            Some(_) => Self::Folder,
            None => Self::Generator,
        }
    }

    /// The generator, unless the user names a folder or the default one holds cases.
    pub(super) fn unless_written(context: &Context) -> Self {
        if folder::has_sources(&context.folder) {
            return Self::Folder;
        }
        Self::unless_named(context)
    }
}

/// The cases that `--suite` and `--filter` leave. There is at least one.
pub(super) fn select(context: &Context, source: Source) -> Result<Vec<Case>, Failure> {
    let suites: &[Suite] = match (context.choice.suite, source) {
        (Some(Suites::Core), _) | (None, Source::Generator) => &[Suite::Core],
        (Some(Suites::Extended), _) => &[Suite::Extended],
        (Some(Suites::All) | None, _) => &Suite::ALL,
    };
    let read = |contents: folder::Contents| {
        for file in contents.skipped {
            context.console.warn(format_args!(
                "{} belongs to no case and is skipped; a case is CASE_0.c, CASE_1.c, ... and CASE_validation_0.c, ...",
                file.display()
            ));
        }
        contents.cases
    };
    let mut cases = match source {
        Source::Generator => Suite::ALL.into_iter().flat_map(generate::suite).collect(),
        Source::Folder => read(folder::read(&context.folder)?),
        Source::Binaries => read(folder::read_prebuilt(&context.folder)?),
    };
    let filters = &context.choice.filter;
    cases.retain(|case| filters.is_empty() || filters.iter().any(|text| case.name.contains(text)));
    if cases.is_empty() {
        return Err(Failure::usage(format!(
            "no case has `{}` in its name; `cargo mset list --suite all` shows the names",
            filters.join("` or `")
        )));
    }
    cases.retain(|case| suites.contains(&case.bug().suite()));
    if cases.is_empty() {
        let problem = "the selected cases are all in another suite; add --suite all";
        return Err(Failure::usage(problem));
    }
    Ok(cases)
}

pub(super) fn generate(context: &Context, clean: bool) -> Result<(), Failure> {
    let cases = select(context, Source::Generator)?;
    folder::write(&context.folder, &cases, clean)?;
    let programs = cases.iter().flat_map(Case::programs).count();
    let summary = format!(
        "{} cases, as {programs} programs, in {}",
        cases.len(),
        context.folder.display()
    );
    context.console.status("Generated", summary);
    Ok(())
}
