//! One crate, and the compiler's tools run on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use ucsan_drivers::rust::{Api, copy_without_doc};

use super::toolchain::Toolchain;
use crate::error::{Error, InputError, ToolError};
use crate::files;

/// Code as a release build has it, with its debug information, before LLVM has touched it. Level 1
/// marks lifetimes and valid ranges, and inlines nothing.
pub(crate) const FLAGS: &[&str] = &[
    "-Copt-level=1",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "-Cdebuginfo=2",
    "-Cdebug-assertions=off",
    "-Coverflow-checks=off",
    "-Cpanic=unwind",
];

/// Changes when a stored crate can no longer be read as it was meant.
const SCHEMA: u32 = 1;

/// What is needed to compile a crate as its own build does.
#[derive(Clone, Debug, Default, Hash, Serialize, Deserialize)]
pub(crate) struct Crate {
    schema: u32,
    pub name: String,
    /// The file that it starts from.
    pub root: PathBuf,
    pub rustc: PathBuf,
    /// Where the tools run.
    pub folder: PathBuf,
    /// None for a lone file, which may be of any recent one.
    pub edition: Option<String>,
    /// `--cfg`, `--extern`, and the other flags that change what the code means.
    pub args: Vec<String>,
    /// The `-L` flags.
    pub search: Vec<String>,
    pub environment: Vec<(String, String)>,
    /// The bitcode of the crates beneath it, each before those that it depends on.
    pub dependencies: Vec<PathBuf>,
    /// The compilation databases of the C beneath it.
    pub foreign: Vec<PathBuf>,
    /// The libraries beneath it, each with its metadata, for the items that its signatures name.
    #[serde(default)]
    pub libraries: Vec<(Crate, PathBuf)>,
}

impl Crate {
    pub fn new(name: &str, root: PathBuf, folder: &Path) -> Self {
        Self {
            schema: SCHEMA,
            name: name.to_owned(),
            root,
            rustc: super::toolchain::default_rustc(),
            folder: folder.to_owned(),
            ..Self::default()
        }
    }

    /// A crate of one file, named after it.
    pub fn of_file(path: &Path) -> Self {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let is_taken = ["std", "core", "alloc", "self", "super", "crate", "_"].contains(&&*name)
            || name.starts_with(|c: char| c.is_ascii_digit());
        let prefix = if is_taken { "crate_" } else { "" };
        let folder = path.parent().unwrap_or(path);
        Self::new(&format!("{prefix}{name}"), path.to_owned(), folder)
    }

    pub fn load(path: &Path) -> Result<Self, Error> {
        match serde_json::from_slice::<Self>(&files::read(path)?) {
            Ok(own) if own.schema == SCHEMA => Ok(own),
            other => Err(InputError::CrateDescription(path.into(), other.err()).into()),
        }
    }

    /// Runs a tool on `root`, which is the crate's own or a copy.
    pub(super) fn run(
        &self,
        tool: &Path,
        root: &Path,
        kind: &str,
        more: &[OsString],
        unstable: bool,
    ) -> Result<(), Error> {
        let mut args: Vec<OsString> = vec![root.into(), format!("--crate-type={kind}").into()];
        args.push(format!("--crate-name={}", self.name).into());
        if let Some(year) = &self.edition {
            args.push(format!("--edition={year}").into());
        }
        args.extend(self.args.iter().chain(&self.search).map(Into::into));
        args.extend_from_slice(more);
        // Given a `Path`, duct would not look for a bare name in PATH.
        let mut command = duct::cmd(tool.as_os_str(), args).dir(&self.folder);
        for (name, value) in &self.environment {
            command = command.env(name, value);
        }
        if unstable {
            command = command.env("RUSTC_BOOTSTRAP", &self.name);
        }
        let file = self.root.clone();
        super::toolchain::run(&command, tool)?.map_err(|output| Error::Compile { file, output })?;
        Ok(())
    }

    /// Writes `subject.bc`, `libsubject.rmeta` and `subject.d` into `out`. If `root` is a copy,
    /// the copy's files are named as if `strip` were the root folder.
    pub fn compile(
        &self,
        tools: &Toolchain,
        root: &Path,
        strip: Option<&Path>,
        out: &Path,
    ) -> Result<(), Error> {
        let mut args: Vec<OsString> = FLAGS.iter().map(Into::into).collect();
        args.extend(["--out-dir".into(), out.into(), "-Cmetadata=ucsan".into()]);
        // Functions that nothing calls are compiled too, for the instances that they use.
        args.extend(["--cap-lints=allow".into(), "-Clink-dead-code".into()]);
        args.push("--emit=llvm-bc,metadata,dep-info".into());
        if let Some(strip) = strip {
            args.push(joined("--remap-path-prefix=", strip, "=/"));
        }
        self.run(&tools.rustc, root, "lib", &args, false)?;
        for name in ["subject.bc", "libsubject.rmeta", "subject.d"] {
            let made = out.join(name.replace("subject", &self.name));
            std::fs::rename(&made, out.join(name)).map_err(Error::writing(&made))?;
        }
        Ok(())
    }

    /// The folder of its manifest. A lone file has none.
    pub fn package(&self) -> Option<&Path> {
        let mut variables = self.environment.iter();
        let (_, folder) = variables.find(|(name, _)| name == "CARGO_MANIFEST_DIR")?;
        Some(Path::new(folder))
    }

    /// The features that are on.
    pub fn features(&self) -> Vec<&str> {
        let values = self
            .args
            .iter()
            .filter_map(|arg| arg.strip_prefix("--cfg=feature="));
        values.map(|value| value.trim_matches('"')).collect()
    }

    /// A library beneath it, with its metadata. Of several versions, the one that it names itself.
    pub fn library(&self, name: &str) -> Option<&(Self, PathBuf)> {
        let is_direct = |metadata: &Path| {
            self.args
                .iter()
                .any(|arg| arg.ends_with(&*metadata.to_string_lossy()))
        };
        let named = self
            .libraries
            .iter()
            .filter(|(own, _)| own.name == name && name != self.name);
        named.max_by_key(|(_, metadata)| is_direct(metadata))
    }

    /// The items of the crate, whose source is in `files`. A library that rustdoc cannot read only
    /// costs the functions that need it.
    pub fn document(&self, tools: &Toolchain, files: &[PathBuf], out: &Path) -> Result<Api, Error> {
        let copy = out.join("undocumented");
        let root = copy_without_doc(&self.root, files, &copy).map_err(Error::writing(&copy))?;
        let mut json = self.json(tools, root.as_ref().unwrap_or(&self.root), out)?;
        if root.is_some() {
            let prefix = serde_json::Value::from(copy.to_string_lossy()).to_string();
            let text = String::from_utf8_lossy(&json);
            json = text
                .replace(prefix.trim_end_matches('"'), "\"")
                .into_bytes();
        }
        let library = |name: &str| {
            let (own, _) = self.library(name)?;
            let json = own.json(tools, &own.root, out);
            json.inspect_err(|error| tracing::debug!(name, %error, "a library was not read"))
                .ok()
        };
        Ok(Api::read(&json, library).map_err(ToolError::Rustdoc)?)
    }

    /// rustdoc gives JSON only with its unstable options on.
    fn json(&self, tools: &Toolchain, root: &Path, out: &Path) -> Result<Vec<u8>, Error> {
        let flags = "-Zunstable-options --output-format=json --document-private-items \
                     --document-hidden-items --cap-lints=allow -Cdebug-assertions=off -o";
        let mut args: Vec<OsString> = flags.split_whitespace().map(Into::into).collect();
        args.push(out.into());
        self.run(&tools.rustdoc, root, "lib", &args, true)?;
        files::read(&out.join(format!("{}.json", self.name)))
    }
}

pub(super) fn joined(before: &str, path: &Path, after: &str) -> OsString {
    OsString::from_iter([before.as_ref(), path.as_os_str(), after.as_ref()])
}
