//! Makes one instrumented object from one source, through the cache.

use std::collections::HashMap;
use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use ucsan_model::Unit;
use ucsan_pass::Options;

use crate::cache::{self, Cache, Digest};
use crate::clang::Clang;
use crate::error::{Error, InternalError, PassError, ToolError};
use crate::source::{Content, Source};
use crate::{RustEntries, isolate, rust};

/// The variables that add to clang's include path.
const INCLUDE_VARIABLES: [&str; 3] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// One unit to make.
pub(crate) struct Job {
    pub source: Source,
    pub flags: Vec<String>,
    pub folder: PathBuf,
    pub options: Options,
    pub rust_entries: RustEntries,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Compiled {
    pub unit: Unit,
    #[serde(with = "serde_bytes")]
    pub object: Vec<u8>,
    /// Changes when the unit or the object does.
    pub digest: Digest,
}

/// The files that clang read, and what they held.
type Inputs = Vec<(PathBuf, Digest)>;

/// What the jobs of one build share.
pub(crate) struct Workshop<'a> {
    pub cache: &'a Cache,
    clang: &'a Clang,
    scratch: &'a Path,
    /// Of the tools, and of what in the environment changes their output.
    stamp: Digest,
    /// Most headers are read by most units.
    digests: Mutex<HashMap<PathBuf, Option<Digest>>>,
}

impl<'a> Workshop<'a> {
    pub fn new(cache: &'a Cache, clang: &'a Clang, scratch: &'a Path) -> Self {
        let variables = INCLUDE_VARIABLES.map(env::var_os);
        let tools = (cache::own_identity(), cache::identity(&clang.path));
        Self {
            cache,
            clang,
            scratch,
            stamp: cache::digest(&(tools, variables)),
            digests: Mutex::default(),
        }
    }

    /// The unit, and whether it came from the cache.
    pub fn make(&self, job: &Job) -> Result<(Compiled, bool), Error> {
        let path = &job.source.path;
        let settings = (&job.flags, &job.folder, &job.options, &job.rust_entries);
        let name = format!("units/{:032x}", cache::digest(&(path, settings)));
        let stamp = match &job.source.content {
            Content::Ir(ir) => cache::digest(&(self.stamp, ir)),
            Content::Clang { .. } => self.stamp,
            Content::Rust(own) => {
                cache::digest(&(self.stamp, own, rust::version(&own.rustc, &own.folder)?))
            }
        };
        if let Some((inputs, compiled)) = self.cache.get::<(Inputs, Compiled)>(&name, stamp)
            && inputs
                .iter()
                .all(|(path, digest)| self.digest_of(path) == Some(*digest))
        {
            tracing::debug!(source = ?path, "cache hit");
            return Ok((compiled, true));
        }
        tracing::debug!(source = ?path, "cache miss");
        let started = SystemTime::now();
        let (compiled, inputs) = match &job.source.content {
            Content::Ir(ir) => (instrument(path, &job.options, ir)?, Some(Inputs::new())),
            Content::Clang { .. } => {
                let (ir, read) = self
                    .clang
                    .compile(path, &job.flags, &job.folder, self.scratch)?;
                let inputs = self.unchanged_since(started, read);
                (instrument(path, &job.options, &ir)?, inputs)
            }
            Content::Rust(own) => {
                let linked = rust::build(own, &job.rust_entries, &job.options, self.scratch)?;
                let mut compiled = instrument(path, &job.options, &linked.bitcode)?;
                compiled.digest ^= cache::digest(&postcard::to_stdvec(&linked.driver).ok());
                rust::describe(&mut compiled.unit, own, linked.driver);
                (compiled, self.unchanged_since(started, linked.read))
            }
        };
        if let Some(inputs) = inputs {
            self.cache.put(&name, stamp, &(inputs, &compiled))?;
        }
        Ok((compiled, false))
    }

    fn digest_of(&self, path: &Path) -> Option<Digest> {
        let known = || self.digests.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&digest) = known().get(path) {
            return digest;
        }
        let digest = cache::digest_file(path);
        known().insert(path.to_owned(), digest);
        digest
    }

    /// None if a file was saved while clang ran, as then nobody knows which version it read.
    fn unchanged_since(&self, started: SystemTime, paths: Vec<PathBuf>) -> Option<Inputs> {
        let describe = |path: PathBuf| {
            path.to_str()?;
            let digest = self.digest_of(&path)?;
            let modified = fs::metadata(&path).and_then(|file| file.modified()).ok()?;
            (!(started..=SystemTime::now()).contains(&modified)).then_some((path, digest))
        };
        paths.into_iter().map(describe).collect()
    }
}

pub(crate) fn instrument(file: &Path, options: &Options, ir: &[u8]) -> Result<Compiled, Error> {
    let made = isolate::in_child(|| {
        let ucsan_pass::Instrumented { unit, object, .. } = ucsan_pass::instrument(ir, options)?;
        let digest = cache::digest(&(postcard::to_stdvec(&unit).ok(), &object));
        Ok(Compiled {
            unit,
            object,
            digest,
        })
    });
    let file = file.to_owned();
    made.map_err(|error| match error {
        PassError::Process(cause) => ToolError::Process(cause).into(),
        PassError::Refused(output) => Error::Compile { file, output },
        // This is how LLVM refuses what its back end cannot compile, such as bad inline assembly.
        PassError::Died { output, .. }
            if output.starts_with("error:") || output.contains("LLVM ERROR:") =>
        {
            Error::Compile { file, output }
        }
        cause => InternalError::Instrument(file, cause).into(),
    })
}
