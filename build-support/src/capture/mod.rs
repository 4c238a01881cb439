//! Learns from a cargo build what C and C++ its packages compile, and how.

mod cargo;
mod crates;
mod features;
mod mirror;
mod package;
mod records;
mod select;

use std::collections::BTreeMap;
use std::path::Path;

use cargo_metadata::{BuildScript, Message, Metadata, PackageId};
use itertools::Itertools;
use ucsan_model::Skipped;

use self::cargo::Cargo;
pub use self::package::Package;
pub use self::select::Selection;
use crate::cache::Cache;
use crate::libraries::PLATFORM;
use crate::{Builder, Error, files};

/// The names that packages give to the feature that compiles their own copy of a library.
const BUNDLING: [&str; 5] = ["bundled", "vendored", "static", "builtin", "source"];

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Capture {
    /// The selected packages that have code to explore, in order of name.
    pub packages: Vec<Package>,
    /// What the user should know of the others, each a sentence with its remedy.
    pub warnings: Vec<String>,
    /// The code that should be in those packages, and is not.
    pub failed: Vec<Skipped>,
}

impl Builder<'_> {
    /// Runs the project's build scripts in a target folder below [`Builder::out`].
    ///
    /// A dependency that `-p` names stands for its own C. Any other selected package, and one that
    /// has no C, also stands for all the C beneath it. `folder` is the working folder.
    pub fn capture(&self, selection: &Selection, folder: &Path) -> Result<Capture, Error> {
        let result = capture(selection, folder, &Cache::open(&self.out)?, self.jobs);
        self.check_cancelled()?;
        result
    }
}

fn capture(
    selection: &Selection,
    folder: &Path,
    cache: &Cache,
    jobs: usize,
) -> Result<Capture, Error> {
    let (mut cargo, mut metadata) = Cargo::open(selection, folder, cache)?;
    let features = features::choose(selection, &mut cargo, &mut metadata)?;
    let roots = select::roots(selection, &metadata)?;
    let is_member = |id| metadata.workspace_members.contains(id);
    let mut built: Vec<_> = roots.iter().map(|root| &root.id).collect();
    let mut flags = features.flags;
    // With features, cargo builds a dependency only as a part of the members that use it.
    if !flags.is_empty() && !built.iter().all(|id| is_member(id)) {
        built.retain(|id| is_member(id));
        built.extend(&features.members);
        built.extend(
            metadata
                .workspace_default_packages()
                .iter()
                .map(|own| &own.id),
        );
    }
    flags.extend(built.iter().unique().map(|id| format!("--package={id}")));
    flags.push(format!("--jobs={jobs}"));
    let outcome = cargo.build(&flags)?;

    let (mut compiled, mut linked) = (BTreeMap::new(), BTreeMap::new());
    for message in &outcome.messages {
        if let Message::BuildScriptExecuted(script) = message
            && script.out_dir.starts_with(cargo.target_output())
        {
            let id = &script.package_id;
            match package::of_script(&metadata, script, cache)? {
                Some(package) => drop(compiled.insert(id, package)),
                None => linked.extend(system_library(&metadata, script).map(|text| (id, text))),
            }
        }
    }
    let (mut rust, mut failed) = (Vec::new(), Vec::new());
    for root in &roots {
        failed.extend(crates::unrecorded(root, &outcome.messages));
        let beneath = select::beneath(&root.id, &metadata);
        let with_c = beneath.iter().filter_map(|id| compiled.get(id));
        let foreign = with_c.map(|own| own.recipe.databases.clone()).concat();
        let found = crates::package(root, &beneath, &foreign, &outcome.messages, cache)?;
        rust.extend(found);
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
        failed,
    };
    (capture.warnings).extend(cargo.substitute.as_ref().map(ToString::to_string));
    capture.packages.append(&mut rust);
    capture.packages.sort_by(|a, b| a.spec.cmp(&b.spec));
    if let Some(output) = outcome.failure {
        if capture.packages.is_empty() {
            let file = files::real(metadata.workspace_root.join("Cargo.toml"));
            return Err(Error::Compile { file, output });
        }
        let first_line = output.lines().next().unwrap_or_default();
        (capture.failed).push(Skipped::new("cargo's build", first_line));
        let warning = format!("part of the project does not build, and is left out\n{output}");
        capture.warnings.push(warning);
    }
    Ok(capture)
}

/// Says which library a build script links in place of compiling one, if it does.
fn system_library(metadata: &Metadata, script: &BuildScript) -> Option<String> {
    let libraries = script.linked_libs.iter();
    let names = libraries.filter_map(|library| library.as_str().rsplit('=').next());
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
        None => "scan that library's source with --build".to_owned(),
    };
    Some(format!(
        "{} links the system library {}, which cannot be checked; {remedy}",
        select::spec(package),
        names.join(", ")
    ))
}
