//! A reproducer in any language, as the user gets it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ucsan_build::Recipe;
use ucsan_drivers::rust::Call;
use ucsan_model::{Caller, Finding, stored};

use super::native::Native;
use super::parts::Run;
use super::rust;
use crate::error::Error;

/// A stand-alone program that makes the call of a seed.
#[derive(Clone, Debug)]
pub struct Reproducer {
    /// The source text.
    pub text: String,
    /// The shell command that builds it, in the folder where it is saved.
    pub command: String,
    /// Where it may behave otherwise than the explored run did, as sentences.
    pub caveats: BTreeSet<String>,
    path: PathBuf,
    /// The files of the program, none of which it may replace.
    sources: Vec<PathBuf>,
}

impl Reproducer {
    /// `finding` is none for a run without a fault.
    pub(crate) fn new(run: Run<'_>, finding: Option<&Finding>, path: &Path) -> Result<Self, Error> {
        let Some(call) = Call::of(run.program, run.task.entry, &run.witness.input) else {
            let native = Native::new(run, finding, path)?;
            return Ok(Self {
                command: native.command(),
                text: native.text,
                caveats: native.caveats,
                path: path.to_owned(),
                sources: native.build.all_sources,
            });
        };
        let test = rust::test(run, &call, path);
        let own = [test.root.to_owned(), call.function.file.clone().into()];
        Ok(Self {
            text: rust::formatted(test.text(finding)),
            command: test.command(),
            caveats: test.caveats(),
            path: path.to_owned(),
            sources: [&run.recipe.sources[..], &own].concat(),
        })
    }

    /// A program of public calls is its own reproducer.
    pub(crate) fn of_calls(recipe: &Recipe, program: &Caller, path: &Path) -> Result<Self, Error> {
        let name = Path::new(path.file_name().unwrap_or_default());
        let compilations = ucsan_build::compilations(recipe)?;
        Ok(Self {
            text: program.text.clone(),
            command: crate::calls::command(
                program,
                &["-fsanitize=address"],
                name,
                &crate::calls::build_arguments(recipe, program)?,
            ),
            caveats: BTreeSet::new(),
            path: path.to_owned(),
            sources: compilations.into_iter().map(|own| own.file).collect(),
        })
    }

    /// Writes it, unless that would replace one of the program's sources.
    pub fn save(&self) -> Result<(), Error> {
        let real = self.path.canonicalize().ok();
        if real.is_some() && self.sources.iter().any(|s| s.canonicalize().ok() == real) {
            return Err(Error::ReplacesSource(self.path.clone()));
        }
        Ok(stored::write(&self.path, Ok(&self.text))?)
    }
}
