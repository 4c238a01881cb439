//! Turns sources into jobs, giving each its unit id.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use ucsan_model::{CALLER_FOLDER, Caller};
use ucsan_pass::{Options, Purpose};
use ucsan_runtime::ModelFile;

use crate::arguments::Arguments;
use crate::cache::{self, Cache};
use crate::clang::NO_PASSES;
use crate::error::InputError;
use crate::source::{Content, Source};
use crate::units::{Compiled, Job};
use crate::{Error, Recipe, database, rust};

const UNIT_ID_MASK: u64 = (1 << 40) - 1;
/// Code that is meant to be optimised, but still has the branches of its source.
const FAST_FLAGS: [&str; 3] = ["-O2", "-Xclang", NO_PASSES];

pub(crate) struct Planner<'a> {
    pub recipe: &'a Recipe,
    purpose: Purpose,
    ids: HashSet<u64>,
}

impl<'a> Planner<'a> {
    pub fn new(recipe: &'a Recipe, purpose: Purpose) -> Self {
        Self {
            recipe,
            purpose,
            ids: HashSet::new(),
        }
    }

    pub fn user(&mut self, source: Source, arguments: &Arguments, folder: &Path) -> Job {
        let mut flags = match source.content {
            Content::Clang { cpp } => arguments.for_compiling(cpp),
            Content::Ir(_) | Content::Rust(_) => Vec::new(),
        };
        // A bundled test is the same program wherever it is unpacked.
        let name = match self.recipe.bundled {
            Some(_) => Path::new(source.path.file_name().unwrap_or_default()),
            None => &source.path,
        };
        // rustc does not say which field an address is that of.
        let is_rust = matches!(source.content, Content::Rust(_));
        let rust_entries = is_rust.then(|| self.recipe.rust_entries.clone());
        let options = Options {
            field_bounds: !self.recipe.no_field_bounds && !is_rust,
            ..self.options(cache::digest(&(name.to_string_lossy(), &flags)))
        };
        // After the id has been chosen, which must be the same in every build of a unit.
        if self.purpose != Purpose::Explore {
            flags.extend(FAST_FLAGS.map(String::from));
        }
        Job {
            source,
            flags,
            folder: folder.to_owned(),
            options,
            rust_entries: rust_entries.unwrap_or_default(),
        }
    }

    pub fn listed(&mut self, command: database::Command) -> Job {
        let source = Source {
            path: command.file,
            content: Content::Clang { cpp: command.cpp },
        };
        let flags = [command.flags, self.recipe.clang_args.clone()].concat();
        let arguments = Arguments::sort(&flags, &command.folder);
        self.user(source, &arguments, &command.folder)
    }

    /// The C beneath those crates of `jobs` that call any.
    pub fn foreign(&mut self, jobs: &[Job], made: &[Compiled]) -> Result<Vec<Job>, Error> {
        let mut databases = BTreeSet::new();
        for job in jobs {
            let calls = |made: &Compiled| {
                made.unit.id == job.options.unit_id && rust::calls_foreign(&made.unit)
            };
            if let Content::Rust(own) = &job.source.content
                && made.iter().any(calls)
            {
                databases.extend(&own.foreign);
            }
        }
        databases.retain(|path| !self.recipe.databases.contains(path));
        let commands = database::read_all(databases)?.into_iter();
        Ok(commands.map(|command| self.listed(command)).collect())
    }

    /// The job for a text of ours, which may take the place of one of the user's `jobs`.
    pub fn caller(
        &mut self,
        caller: &Caller,
        jobs: &mut Vec<Job>,
        cache: &Cache,
    ) -> Result<Job, Error> {
        let like = (jobs.iter().position(|job| job.source.path == caller.like))
            .ok_or_else(|| InputError::NotAFile(caller.like.clone()))?;
        let digest = cache::digest(&caller.text);
        let name = format!("{CALLER_FOLDER}/{digest:032x}/calls.{}", caller.extension());
        let job = Job {
            source: Source {
                path: cache.unpack(&name, &caller.text)?,
                content: Content::Clang { cpp: caller.cpp },
            },
            flags: [jobs[like].flags.clone(), caller.flags()].concat(),
            folder: jobs[like].folder.clone(),
            options: Options {
                field_bounds: !self.recipe.no_field_bounds,
                ..self.options(digest)
            },
            rust_entries: Default::default(),
        };
        if caller.includes_it {
            jobs.remove(like);
        }
        Ok(job)
    }

    /// The fast tier runs the C library itself, and so needs only the model that runs programs.
    pub fn may_use(&self, file: &ModelFile) -> bool {
        self.purpose == Purpose::Explore || file.name == "program.c"
    }

    pub fn model(&mut self, file: &ModelFile, cache: &Cache) -> Result<Job, Error> {
        let stem = file.name.trim_end_matches(".c");
        let path = cache.unpack(&format!("models/{stem}.c"), file.source)?;
        let content = Content::Clang { cpp: false };
        let mut flags = vec!["-xc", "-std=gnu17", "-fno-builtin"];
        if self.purpose != Purpose::Explore {
            flags.extend(FAST_FLAGS.into_iter().chain(["-DUCSAN_FAST"]));
        }
        Ok(Job {
            source: Source { path, content },
            flags: flags.into_iter().map(String::from).collect(),
            folder: cache.path("models"),
            rust_entries: Default::default(),
            options: Options {
                is_model: true,
                ..self.options(cache::digest(&file.name))
            },
        })
    }

    /// The id does not depend on the contents, so that seeds keep their meaning across edits.
    fn options(&mut self, name: cache::Digest) -> Options {
        let mut unit_id = name as u64 & UNIT_ID_MASK;
        while unit_id == 0 || !self.ids.insert(unit_id) {
            unit_id = (unit_id + 1) & UNIT_ID_MASK;
        }
        Options {
            purpose: self.purpose,
            unit_id,
            is_model: false,
            optimisation: match self.purpose {
                Purpose::Fuzz(_) => 2,
                _ => 0,
            },
            field_bounds: true,
        }
    }
}
