//! A package with code to explore, and the recipe for the C that its build script compiled.

use std::hash::Hash;
use std::path::{Path, PathBuf};

use cargo_metadata::{BuildScript, Metadata};
use walkdir::WalkDir;

use super::{records, select};
use crate::cache::{self, Cache};
use crate::error::{Error, InputError};
use crate::{Recipe, database, files, source};

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Package {
    /// `NAME@VERSION`, or what a project without cargo calls its products.
    pub spec: String,
    /// The folder of its manifest.
    pub root: PathBuf,
    pub recipe: Recipe,
}

impl Package {
    /// With nothing in its recipe yet.
    pub(super) fn new(own: &cargo_metadata::Package) -> Self {
        let mut root = files::real(&own.manifest_path);
        root.pop();
        Self {
            spec: select::spec(own),
            recipe: Recipe::new(&root, None::<&Path>),
            root,
        }
    }
}

/// Writes how a package builds to a JSON file of the cache, named for `stem` and `key`.
pub(super) fn store(
    own: &cargo_metadata::Package,
    stem: &str,
    key: &impl Hash,
    value: &impl serde::Serialize,
    cache: &Cache,
) -> Result<PathBuf, Error> {
    let text = serde_json::to_string_pretty(value)
        .map_err(|cause| InputError::RecordPackage(own.name.to_string(), cause))?;
    cache.unpack(
        &format!("{stem}-{:08x}.json", cache::digest(key) as u32),
        &text,
    )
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
    let stem = format!("commands/{}", own.name);
    let database = store(own, &stem, &out_dir, &records, cache)?;
    let mut package = Package::new(own);
    package.recipe.interface = interface(own, &package.root, out_dir, &database)?;
    package.recipe.databases = vec![database];
    Ok(Some(package))
}

/// The headers that a package offers to others, and the Rust that may declare its functions.
fn interface(
    own: &cargo_metadata::Package,
    root: &Path,
    out_dir: &Path,
    database: &Path,
) -> Result<Vec<PathBuf>, Error> {
    // Cargo does not report what the script printed. It keeps that in one of these places, by the
    // layout of its build folder, or in neither.
    let kept = ["run/stdout", "output"].map(|name| out_dir.with_file_name(name));
    let printed = match kept.iter().find(|path| path.is_file()) {
        Some(path) => files::read(path)?,
        None => Vec::new(),
    };
    let printed = String::from_utf8_lossy(&printed);
    let values = |key: &'static str| {
        printed.lines().filter_map(move |line| {
            let pair = (line.strip_prefix("cargo::metadata=")).or(line.strip_prefix("cargo:"))?;
            pair.strip_prefix(key)?.strip_prefix('=')
        })
    };
    // By convention, `root` is the prefix in which the script has installed the library.
    let prefixes = values("root").map(Path::new).chain([out_dir]);
    let mut paths: Vec<_> = values("include")
        .flat_map(|list| list.split([',', ':', ';']))
        .flat_map(|path| outside_sources(root.join(path)))
        .chain(prefixes.map(|prefix| root.join(prefix).join("include")))
        .filter(|path| path.exists())
        .collect();
    let searched = database::public_folders(&database::read_all([&database.to_owned()])?);
    paths.extend(searched.into_iter().filter(|path| path.starts_with(root)));
    let library = own
        .targets
        .iter()
        .filter(|own| own.is_lib() || own.is_rlib());
    let library = library.filter_map(|target| target.src_path.as_std_path().parent());
    let beside = library.chain([root, out_dir]).flat_map(files::children);
    paths.extend(beside.filter(|path| files::has_extension(path, &["rs"])));
    paths.retain(|path| !path.ends_with("build.rs"));
    paths.sort();
    paths.dedup();
    Ok(paths)
}

/// A script may offer the top of its source tree. The headers in the folders of sources below that
/// are private, if there are any others.
fn outside_sources(offered: PathBuf) -> Vec<PathBuf> {
    let is_source = |path: &Path| source::is_c(path) || source::is_cpp(path);
    let holds_sources = |folder: &PathBuf| {
        let mut below = WalkDir::new(folder).min_depth(1).into_iter().flatten();
        below.any(|entry| is_source(entry.path()))
    };
    let is_header = |path: &PathBuf| files::has_extension(path, files::HEADERS);
    let (private, mut rest): (Vec<_>, Vec<_>) = files::children(&offered).partition(holds_sources);
    if private.is_empty() || !rest.iter().any(is_header) {
        return vec![offered];
    }
    rest.retain(|path| path.is_dir() || is_header(path));
    rest
}
