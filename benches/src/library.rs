//! A C library that a published crate bundles, and our own file that calls it.
//!
//! `NAME.toml` says where the library is and how it is built, and `NAME.c` lies beside that.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use cargo_metadata::MetadataCommand;
use serde::Deserialize;

use crate::cli::Cli;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    #[serde(rename = "crate")]
    package: String,
    version: String,
    /// The library's folder in the crate. It is searched for headers, and the other paths start there.
    folder: PathBuf,
    sources: Vec<PathBuf>,
    #[serde(default)]
    include: Vec<PathBuf>,
    #[serde(default)]
    defines: Vec<String>,
    /// The public headers, for a scan.
    #[serde(default)]
    public: Vec<PathBuf>,
}

pub struct Library {
    pub name: String,
    /// The harness, or the file with `main`.
    pub caller: PathBuf,
    pub sources: Vec<PathBuf>,
    pub public: Vec<PathBuf>,
    /// What every compiler is given.
    pub flags: Vec<String>,
    /// The crate's own folder.
    pub root: PathBuf,
}

impl Library {
    /// Fetches the libraries that the user wants, by name. `usual` is a folder of this package.
    pub fn chosen(cli: &Cli, usual: &str) -> Result<Vec<Self>> {
        let usual = Path::new(env!("CARGO_MANIFEST_DIR")).join(usual);
        let folder = std::path::absolute(cli.libraries.as_ref().unwrap_or(&usual))?;
        let shown = folder.display();
        let mut libraries = Vec::new();
        for entry in fs::read_dir(&folder).with_context(|| format!("cannot read {shown}"))? {
            let path = entry?.path();
            let name = path.file_stem().unwrap_or_default().display().to_string();
            if path.extension().is_some_and(|end| end == "toml") && cli.wants(&name) {
                let library = Self::fetch(&folder, name);
                libraries.push(library.with_context(|| path.display().to_string())?);
            }
        }
        ensure!(!libraries.is_empty(), "no NAME.toml in {shown} is selected");
        libraries.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(libraries)
    }

    fn fetch(own_folder: &Path, name: String) -> Result<Self> {
        let text = fs::read_to_string(own_folder.join(format!("{name}.toml")))?;
        let description: Description = toml::from_str(&text)?;
        let root = download(&description.package, &description.version)?;
        let folder = root.join(&description.folder);
        let mut searched = vec![folder.clone()];
        searched.extend(description.include.iter().map(|path| folder.join(path)));
        // A header that the crate's build script would write can lie beside the description.
        searched.push(own_folder.to_owned());
        let searched = searched.iter().map(|path| format!("-I{}", path.display()));
        let defines = description.defines.iter().map(|text| format!("-D{text}"));
        Ok(Self {
            caller: own_folder.join(format!("{name}.c")),
            sources: (description.sources.iter().map(|path| folder.join(path))).collect(),
            public: (description.public.iter().map(|path| folder.join(path))).collect(),
            flags: searched.chain(defines).collect(),
            root,
            name,
        })
    }

    /// Every file to compile.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.caller].into_iter().chain(&self.sources)
    }
}

/// Has cargo unpack a crate as the dependency of a scratch package, and returns its folder.
/// Nothing of it is built, so its build script does not run.
fn download(package: &str, version: &str) -> Result<PathBuf> {
    let scratch = tempfile::tempdir()?;
    let manifest = scratch.path().join("Cargo.toml");
    let text = format!(
        "package = {{ name = 'scratch', edition = '2024' }}\n\
         lib.path = 'lib.rs'\n\
         workspace = {{}}\n\
         dependencies.{package} = {{ version = '={version}', default-features = false }}\n"
    );
    fs::write(&manifest, text)?;
    let metadata = MetadataCommand::new()
        .manifest_path(manifest)
        .other_options(["--filter-platform=x86_64-unknown-linux-gnu".to_owned()])
        .exec()
        .with_context(|| format!("cargo cannot fetch {package} {version}"))?;
    let found = metadata.packages.iter().find(|found| found.name == package);
    let folder = found.and_then(|found| found.manifest_path.parent());
    Ok(folder
        .with_context(|| format!("cargo does not list {package}"))?
        .into())
}
