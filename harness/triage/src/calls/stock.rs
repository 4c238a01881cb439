//! Builds a library as it is normally built, but with a stock sanitizer, and runs reproducers against it.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;
use tempfile::TempDir;
use ucsan_build::{Compilation, Recipe};
use ucsan_model::words::quoted;
use ucsan_model::{Caller, Finding};

use super::bench::Library;
use crate::error::Error;
use crate::reproduce::{
    Reported, Sanitizer, Unconfirmed, is_kept_flag, joined, libraries, observe, run_clang,
};

pub(super) struct Stock<'a> {
    library: Library<'a>,
    clang: PathBuf,
    /// The [`build_arguments`] of every reproducer.
    pub arguments: Vec<String>,
    /// Without the file that a reproducer includes.
    compilations: Vec<Compilation>,
    /// That whose flags a reproducer gets.
    like: Compilation,
    folder: TempDir,
    /// The library's objects, by the sanitizer's flags.
    objects: HashMap<&'static [&'static str], Vec<PathBuf>>,
}

/// The words after a caller's file that build it with the library in one command, from any folder.
/// Every file gets the flags of the one that the caller is like, and the others' folders and macros.
pub fn build_arguments(recipe: &Recipe, caller: &Caller) -> Result<Vec<String>, Error> {
    let all = ucsan_build::compilations(recipe)?;
    let like = all.iter().find(|own| own.file == caller.like);
    let mut words = like
        .map(|own| joined(own.flags.clone(), &own.folder))
        .unwrap_or_default();
    for flag in all
        .iter()
        .flat_map(|own| joined(own.flags.clone(), &own.folder))
    {
        let name = |flag: &str| flag.split('=').next().map(str::to_owned);
        let is_wanted = ["-I", "-D", "-isystem", "-iquote"]
            .iter()
            .any(|start| flag.starts_with(start));
        if is_wanted && !words.iter().any(|word| name(word) == name(&flag)) {
            words.push(flag);
        }
    }
    let is_mixed = all.iter().any(|own| own.cpp != caller.cpp);
    words.retain(|flag| is_kept_flag(flag) && !(is_mixed && flag.starts_with("-std=")));
    words.extend(
        caller
            .flags()
            .into_iter()
            .filter(|flag| !words.contains(flag))
            .collect_vec(),
    );
    for own in all
        .iter()
        .filter(|own| !(caller.includes_it && own.file == caller.like))
    {
        words.extend(is_mixed.then(|| if own.cpp { "-xc++" } else { "-xc" }.into()));
        words.push(own.file.display().to_string());
    }
    words.extend(
        is_mixed
            .then(|| ["-xnone", "-lstdc++"].map(String::from))
            .into_iter()
            .flatten(),
    );
    // The caller comes first, and so wins over a source that has a `main` too.
    let linking = ["-lm", "-Wl,-z,muldefs"].map(String::from).to_vec();
    Ok([words, libraries(recipe), linking].concat())
}

/// The shell command that builds a caller which is saved as `file`, given its [`build_arguments`].
pub(crate) fn command(
    caller: &Caller,
    sanitizer: &[&str],
    file: &Path,
    arguments: &[String],
) -> String {
    let compiler = if caller.cpp { "clang++" } else { "clang" };
    let file = file.to_string_lossy();
    let start = [compiler, "-g"]
        .into_iter()
        .chain(sanitizer.iter().copied());
    let words = start
        .chain([&*file])
        .chain(arguments.iter().map(String::as_str));
    words.map(quoted).join(" ")
}

impl<'a> Stock<'a> {
    pub fn new(library: Library<'a>) -> Result<Self, Error> {
        let mut compilations = ucsan_build::compilations(library.recipe)?;
        for own in &mut compilations {
            own.flags = joined(std::mem::take(&mut own.flags), &own.folder);
            own.flags.retain(|flag| is_kept_flag(flag));
        }
        let Caller {
            like, includes_it, ..
        } = library.caller;
        let at = compilations.iter().position(|own| own.file == *like);
        let at = at.ok_or_else(|| Error::NoSource {
            file: like.display().to_string(),
        })?;
        Ok(Self {
            library,
            clang: ucsan_build::find_clang(library.recipe.compiler.as_deref())?,
            arguments: build_arguments(library.recipe, library.caller)?,
            like: if *includes_it {
                compilations.remove(at)
            } else {
                compilations[at].clone()
            },
            compilations,
            folder: tempfile::tempdir().map_err(Error::NoScratch)?,
            objects: HashMap::new(),
        })
    }

    fn is_cpp(&self) -> bool {
        self.like.cpp || self.compilations.iter().any(|own| own.cpp)
    }

    fn compile(
        &self,
        own: &Compilation,
        more: &[String],
        sanitizer: Sanitizer,
        object: &Path,
    ) -> Result<(), Unconfirmed> {
        let fixed = ["-g", "-c", "-w", "-o"]
            .map(String::from)
            .into_iter()
            .chain([object.display().to_string()]);
        let standing = ucsan_build::OLD_STYLE
            .iter()
            .chain(sanitizer.flags())
            .map(|&flag| flag.into());
        let language = ["-x", if own.cpp { "c++" } else { "c" }].map(String::from);
        let flags = fixed
            .chain(standing)
            .chain(own.flags.clone())
            .chain(more.to_vec())
            .chain(language);
        let arguments: Vec<_> = flags.chain([own.file.display().to_string()]).collect();
        run_clang(&self.clang, &arguments, &own.folder, self.folder.path())
    }

    /// A file that does not compile is left out, as it is of the search.
    fn objects(&mut self, sanitizer: Sanitizer) -> Vec<PathBuf> {
        let set = self.objects.len();
        let compile = |(index, own): (usize, &Compilation)| {
            let object = self.folder.path().join(format!("{set}-{index}.o"));
            self.compile(own, &[], sanitizer, &object)
                .is_ok()
                .then_some(object)
        };
        if !self.objects.contains_key(sanitizer.flags()) {
            let all = || {
                self.compilations
                    .par_iter()
                    .enumerate()
                    .filter_map(compile)
                    .collect()
            };
            let pool = rayon::ThreadPoolBuilder::new().num_threads(self.library.task.jobs.max(1));
            let objects = pool.build_scoped(|worker| worker.run(), |pool| pool.install(all));
            self.objects
                .insert(sanitizer.flags(), objects.unwrap_or_default());
        }
        self.objects[sanitizer.flags()].clone()
    }

    /// What the sanitizer says of a reproducer, if that is the finding.
    pub fn confirm(
        &mut self,
        text: &str,
        sanitizer: Sanitizer,
        finding: &Finding,
    ) -> Result<Reported, Unconfirmed> {
        let objects = self.objects(sanitizer);
        let folder = self.folder.path();
        let own = Compilation {
            file: folder.join(format!("repro.{}", self.library.caller.extension())),
            ..self.like.clone()
        };
        fs::write(&own.file, text).map_err(Unconfirmed::CannotBuild)?;
        let (object, program) = (folder.join("repro.o"), folder.join("repro"));
        self.compile(&own, &self.library.caller.flags(), sanitizer, &object)?;
        // A library may have a `main` of its own, or lack a function that no fault needs.
        let linking = [
            "-Wl,--allow-multiple-definition,--unresolved-symbols=ignore-all,-z,lazy",
            "-no-pie",
            "-o",
        ];
        let mode = self.is_cpp().then_some("--driver-mode=g++");
        let flags = mode
            .into_iter()
            .chain(sanitizer.flags().iter().copied())
            .chain(linking)
            .map(String::from);
        let files = [&program, &object]
            .into_iter()
            .chain(&objects)
            .map(|path| path.display().to_string());
        let standard = own
            .flags
            .iter()
            .filter(|flag| flag.starts_with("-stdlib="))
            .cloned();
        let arguments: Vec<_> = flags
            .chain(files)
            .chain(standard)
            .chain(libraries(self.library.recipe))
            .chain(["-lm".into()])
            .collect();
        run_clang(&self.clang, &arguments, folder, folder)?;
        let unconfined = self.library.task.switches.unconfined;
        observe(&self.clang, &program, sanitizer, &finding.place, unconfined)
    }
}
