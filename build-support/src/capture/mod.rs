//! Learns from a cargo build what C and C++ its packages compile, and how.

mod cargo;
mod crates;
mod mirror;
mod records;
mod select;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{BuildScript, Message, Metadata, PackageId};

use self::cargo::Cargo;
use crate::cache::{self, Cache};
use crate::{Builder, Error, Recipe};

/// The names that packages give to the feature that compiles their own copy of a library.
const BUNDLING: [&str; 5] = ["bundled", "vendored", "static", "builtin", "source"];
/// Libraries that are part of every system, and that no package stands for.
const PLATFORM: &[&str] = &[
    "c", "m", "dl", "rt", "pthread", "util", "stdc++", "gcc_s", "atomic",
];

/// Cargo's own flags for choosing packages and features.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub manifest_path: Option<PathBuf>,
    pub packages: Vec<String>,
    pub workspace: bool,
    pub features: Vec<String>,
    pub all_features: bool,
    pub no_default_features: bool,
    pub locked: bool,
    pub offline: bool,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Capture {
    /// The selected packages that have code to explore, in order of name.
    pub packages: Vec<Package>,
    /// What the user should know of the others, each a sentence with its remedy.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Package {
    /// `NAME@VERSION`.
    pub spec: String,
    /// The folder of its manifest.
    pub root: PathBuf,
    pub recipe: Recipe,
}

impl Builder<'_> {
    /// Runs the project's build scripts in a target folder below [`Builder::out`].
    ///
    /// A dependency that `-p` names stands for its own C. Any other selected package, and one that
    /// has no C, also stands for all the C beneath it. `folder` is the working folder.
    pub fn capture(&self, selection: &Selection, folder: &Path) -> Result<Capture, Error> {
        let result = capture(selection, folder, &Cache::open(&self.out)?, self.jobs);
        if self.cancelled() {
            return Err(Error::Cancelled);
        }
        result
    }
}

fn capture(
    selection: &Selection,
    folder: &Path,
    cache: &Cache,
    jobs: usize,
) -> Result<Capture, Error> {
    let (cargo, mut metadata) = Cargo::open(selection, folder, cache)?;
    let mut flags = select::feature_flags(selection, &metadata);
    let chooses_features = !flags.is_empty();
    if chooses_features {
        metadata = cargo.metadata(&flags)?;
    }
    let roots = select::roots(selection, &metadata)?;
    let is_member = |id| metadata.workspace_members.contains(id);
    if !chooses_features || roots.iter().all(|root| is_member(&root.id)) {
        flags.extend(roots.iter().map(|root| format!("--package={}", root.id)));
    }
    flags.push(format!("--jobs={jobs}"));
    let outcome = cargo.build(&flags)?;

    let (mut compiled, mut linked) = (BTreeMap::new(), BTreeMap::new());
    for message in &outcome.messages {
        if let Message::BuildScriptExecuted(script) = message
            && script.out_dir.starts_with(cargo.target_output())
        {
            let id = &script.package_id;
            match package(&metadata, script, cache)? {
                Some(package) => drop(compiled.insert(id, package)),
                None => linked.extend(system_library(&metadata, script).map(|text| (id, text))),
            }
        }
    }
    let mut rust = Vec::new();
    for root in &roots {
        let beneath = select::beneath(&root.id, &metadata);
        let with_c = beneath.iter().filter_map(|id| compiled.get(id));
        let foreign: Vec<_> = with_c
            .flat_map(|own| own.recipe.databases.clone())
            .collect();
        rust.extend(crates::package(
            root,
            &beneath,
            &foreign,
            &outcome.messages,
            cache,
        )?);
    }
    let mut chosen = Vec::<&PackageId>::new();
    for root in &roots {
        let id = &root.id;
        if !is_member(id) && (compiled.contains_key(id) || linked.contains_key(id)) {
            chosen.push(id);
        } else {
            chosen.extend(select::beneath(id, &metadata));
        }
    }
    let mut capture = Capture {
        packages: chosen.iter().filter_map(|id| compiled.remove(id)).collect(),
        warnings: chosen.iter().filter_map(|id| linked.remove(id)).collect(),
    };
    capture.packages.append(&mut rust);
    capture.packages.sort_by(|a, b| a.spec.cmp(&b.spec));
    if let Some(output) = outcome.failure {
        if capture.packages.is_empty() {
            let file = metadata.workspace_root.join("Cargo.toml");
            let file = file.canonicalize().unwrap_or_else(|_| file.into());
            return Err(Error::Compile { file, output });
        }
        let warning = format!("part of the project does not build, and is left out\n{output}");
        capture.warnings.push(warning);
    }
    Ok(capture)
}

/// None if the build script compiled nothing.
fn package(
    metadata: &Metadata,
    script: &BuildScript,
    cache: &Cache,
) -> Result<Option<Package>, Error> {
    let out_dir = script.out_dir.as_std_path();
    let records = records::read(out_dir);
    if records.is_empty() {
        return Ok(None);
    }
    let own = &metadata[&script.package_id];
    let manifest = &own.manifest_path;
    let manifest = manifest.canonicalize().unwrap_or_else(|_| manifest.into());
    let root = manifest.parent().unwrap_or(&manifest).to_owned();
    let text = serde_json::to_string_pretty(&records)
        .map_err(|cause| Error::Input(format!("cannot record how {} builds: {cause}", own.name)))?;
    let name = format!(
        "commands/{}-{:08x}.json",
        own.name,
        cache::digest(&out_dir) as u32
    );
    let database = cache.unpack(&name, &text)?;
    let recipe = Recipe {
        interface: interface(own, &root, out_dir, &database),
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
) -> Vec<PathBuf> {
    let printed = fs::read_to_string(out_dir.with_file_name("output")).unwrap_or_default();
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
    let searched = crate::public_folders(database).unwrap_or_default();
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
    paths
}

/// Says which library a build script links in place of compiling one, if it does.
fn system_library(metadata: &Metadata, script: &BuildScript) -> Option<String> {
    let names = script.linked_libs.iter().map(|library| {
        let library = library.as_str();
        library.rsplit('=').next().unwrap_or(library)
    });
    let names: Vec<_> = names.filter(|name| !PLATFORM.contains(name)).collect();
    if names.is_empty() {
        return None;
    }
    let package = &metadata[&script.package_id];
    let features = || package.features.keys();
    let feature = BUNDLING.iter().find_map(|word| {
        let exact = features().find(|feature| feature == word);
        exact.or_else(|| features().find(|feature| feature.contains(word)))
    });
    let remedy = match feature {
        Some(feature) => format!("its feature `{feature}` bundles the source"),
        None => "scan that library's source with --compile-commands".to_owned(),
    };
    Some(format!(
        "{} links the system library {}, which cannot be checked; {remedy}",
        select::spec(package),
        names.join(", ")
    ))
}
