//! A package with code to explore, and the recipe for the C that its build script compiled.

use std::path::{Path, PathBuf};
use std::{fs, io};

use cargo_metadata::{BuildScript, Metadata};

use super::{records, select};
use crate::cache::{self, Cache};
use crate::error::{Error, InputError};
use crate::{Recipe, database};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Package {
    /// `NAME@VERSION`.
    pub spec: String,
    /// The folder of its manifest.
    pub root: PathBuf,
    pub recipe: Recipe,
}

/// None if the build script compiled nothing.
pub(super) fn of_script(
    metadata: &Metadata,
    script: &BuildScript,
    cache: &Cache,
) -> Result<Option<Package>, Error> {
    let out_dir = script.out_dir.as_std_path();
    let records = records::read(out_dir)?;
    if records.is_empty() {
        return Ok(None);
    }
    let own = &metadata[&script.package_id];
    let manifest = &own.manifest_path;
    let manifest = manifest.canonicalize().unwrap_or_else(|_| manifest.into());
    let root = manifest.parent().unwrap_or(&manifest).to_owned();
    let text = serde_json::to_string_pretty(&records)
        .map_err(|cause| InputError::RecordPackage(own.name.to_string(), cause))?;
    let name = format!(
        "commands/{}-{:08x}.json",
        own.name,
        cache::digest(&out_dir) as u32
    );
    let database = cache.unpack(&name, &text)?;
    let recipe = Recipe {
        interface: interface(own, &root, out_dir, &database)?,
        databases: vec![database],
        ..Recipe::new(&root, None::<&Path>)
    };
    Ok(Some(Package {
        spec: select::spec(own),
        root,
        recipe,
    }))
}

/// The headers that a package offers to others, and the Rust that may declare its functions.
fn interface(
    own: &cargo_metadata::Package,
    root: &Path,
    out_dir: &Path,
    database: &Path,
) -> Result<Vec<PathBuf>, Error> {
    // Where cargo keeps what the script printed is its own affair, so the file may be absent.
    let output = out_dir.with_file_name("output");
    let printed = match fs::read(&output) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read.map_err(Error::reading(&output))?,
    };
    let printed = String::from_utf8_lossy(&printed);
    let offered = printed.lines().filter_map(|line| {
        let key = line
            .strip_prefix("cargo::metadata=")
            .or(line.strip_prefix("cargo:"));
        key?.strip_prefix("include=")
    });
    let mut paths: Vec<_> = offered
        .flat_map(|list| list.split([',', ':', ';']))
        .map(|path| root.join(path))
        .chain([out_dir.join("include")])
        .filter(|path| path.exists())
        .collect();
    let searched = database::public_folders(database)?;
    paths.extend(searched.into_iter().filter(|path| path.starts_with(root)));
    let library = own
        .targets
        .iter()
        .filter(|target| target.is_lib() || target.is_rlib());
    let library = library.filter_map(|target| target.src_path.as_std_path().parent());
    let folders = library.chain([root, out_dir]).map(fs::read_dir);
    let files = folders.flatten().flatten().flatten();
    let rust = |path: &PathBuf| path.extension().is_some_and(|end| end == "rs");
    paths.extend(files.map(|file| file.path()).filter(rust));
    paths.retain(|path| !path.ends_with("build.rs"));
    paths.sort();
    paths.dedup();
    Ok(paths)
}
