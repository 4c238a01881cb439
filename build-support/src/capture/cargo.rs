//! Runs cargo on the user's project, in a target folder of ours.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Output;

use cargo_metadata::{Message, Metadata, MetadataCommand};

use super::mirror::{Addition, Mirror};
use super::select::Selection;
use super::{crates, records};
use crate::cache::{self, Cache};
use crate::error::{Error, InputError, ToolError};
use crate::recorder::Recorder;
use crate::rust::Substitute;
use crate::{files, process};

/// The only platform that the pass instruments for.
const TARGET: &str = "x86_64-unknown-linux-gnu";

pub(super) struct Cargo<'a> {
    cache: &'a Cache,
    folder: &'a Path,
    manifest: PathBuf,
    /// The flags that every command gets.
    flags: Vec<&'static str>,
    /// The folder of the mirror that the manifest is in, if it is in one.
    mirror: Option<PathBuf>,
    /// The toolchain to use in place of the user's own.
    pub substitute: Option<Substitute>,
}

/// What a build said.
pub(super) struct Outcome {
    pub messages: Vec<Message>,
    /// What cargo printed, if it failed.
    pub failure: Option<String>,
}

impl<'a> Cargo<'a> {
    /// Finds the project and resolves its dependencies, leaving its lock file as it is.
    pub fn open(
        selection: &Selection,
        folder: &'a Path,
        cache: &'a Cache,
    ) -> Result<(Self, Metadata), Error> {
        let manifest = match &selection.manifest_path {
            Some(path) => folder.join(path),
            None => manifest_above(folder).ok_or_else(|| InputError::NoManifest(folder.into()))?,
        };
        let mut cargo = Self {
            cache,
            folder,
            manifest: manifest.canonicalize().map_err(Error::reading(&manifest))?,
            flags: vec!["--locked"],
            mirror: None,
            substitute: Substitute::find(folder),
        };
        cargo.flags.extend(selection.offline.then_some("--offline"));
        match cargo.metadata(&[]) {
            Err(Error::Input(InputError::Project { output }))
                if !selection.locked && output.contains("--locked") => {}
            result => return Ok((cargo, result?)),
        }
        let root = cargo.metadata(&["--no-deps".into()])?.workspace_root;
        cargo.use_mirror(root.as_ref(), &[])?;
        let metadata = cargo.metadata(&[])?;
        Ok((cargo, metadata))
    }

    /// Goes on in a mirror of the workspace at `root`, where the lock file may change.
    pub fn use_mirror(&mut self, root: &Path, additions: &[Addition]) -> Result<(), Error> {
        // Which files of a mirror are links must never change.
        let edited = Vec::from_iter(additions.iter().map(|own| &own.manifest));
        let name = format!("mirror-{:08x}", cache::digest(&(root, edited)) as u32);
        let mirror = Mirror {
            base: files::real(self.cache.path("")).join(name),
            earlier: self.mirror.take(),
        };
        (mirror.create(root, additions)).map_err(Error::writing(&mirror.base))?;
        self.manifest = mirror.inside(&self.manifest);
        self.mirror = Some(mirror.base);
        self.flags.retain(|flag| *flag != "--locked");
        Ok(())
    }

    pub fn metadata(&self, extra: &[String]) -> Result<Metadata, Error> {
        let platform = format!("--filter-platform={TARGET}");
        let words = ["metadata", "--format-version=1", &platform];
        let output = self.run(&words, extra, Vec::new())?;
        if !output.status.success() {
            let output = process::text(&output.stderr);
            return Err(InputError::Project { output }.into());
        }
        MetadataCommand::parse(String::from_utf8_lossy(&output.stdout))
            .map_err(|cause| ToolError::Metadata(cause).into())
    }

    /// Where the output for the target goes, as opposed to that for build scripts and macros.
    pub fn target_output(&self) -> PathBuf {
        self.cache.path("cargo").join(TARGET)
    }

    /// Runs the build scripts, and goes on past a package that fails.
    pub fn build(&self, extra: &[String]) -> Result<Outcome, Error> {
        let format = "--message-format=json-render-diagnostics";
        let mut words = vec!["check", "--keep-going", format, "--target", TARGET];
        // An older toolchain often builds more than a manifest promises.
        words.extend(self.substitute.as_ref().map(|_| "--ignore-rust-version"));
        let recorder = Recorder::new(self.cache)?;
        let mut variables = recorder.environment();
        variables.extend(records::environment(self.cache, TARGET)?);
        variables.extend(crates::environment(self.cache)?);
        if let Some(mirror) = &self.mirror {
            variables.push(("UCSAN_MIRROR".into(), mirror.into()));
        }
        variables.push(("CARGO_INCREMENTAL".into(), "0".into()));
        variables.push(("CARGO_PROFILE_DEV_BUILD_OVERRIDE_DEBUG".into(), "0".into()));
        let output = self.run(&words, extra, variables)?;
        Ok(Outcome {
            messages: Message::parse_stream(&*output.stdout).flatten().collect(),
            failure: (!output.status.success()).then(|| errors(&process::text(&output.stderr))),
        })
    }

    fn run(
        &self,
        words: &[&str],
        extra: &[String],
        variables: Vec<(String, OsString)>,
    ) -> Result<Output, Error> {
        let mut arguments: Vec<OsString> =
            words.iter().chain(&self.flags).map(Into::into).collect();
        arguments.extend(["--manifest-path".into(), self.manifest.clone().into()]);
        arguments.extend(extra.iter().map(Into::into));
        let program = match &self.substitute {
            Some(substitute) => substitute.rustc.with_file_name("cargo").into(),
            None => env::var_os("CARGO").unwrap_or_else(|| "cargo".into()),
        };
        let target = self.cache.path("cargo");
        let mut command = duct::cmd(program, arguments)
            .dir(self.folder)
            .env("CARGO_TARGET_DIR", &target)
            .env("CARGO_BUILD_BUILD_DIR", &target)
            .env("CARGO_TERM_COLOR", "never");
        if let Some(Substitute { name, rustc, .. }) = &self.substitute {
            command = command.env("RUSTUP_TOOLCHAIN", name).env("RUSTC", rustc);
        }
        for (name, value) in variables {
            command = command.env(name, value);
        }
        Ok(process::run(&command).map_err(ToolError::RunCargo)?)
    }
}

fn manifest_above(folder: &Path) -> Option<PathBuf> {
    let mut candidates = folder.ancestors().map(|folder| folder.join("Cargo.toml"));
    candidates.find(|path| path.is_file())
}

/// Cargo's output from its first error on.
fn errors(text: &str) -> String {
    let start = text.find("\nerror").map_or(0, |at| at + 1);
    let start = if text.starts_with("error") { 0 } else { start };
    text[start..].to_owned()
}
