//! Which packages a command line means.

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::{DependencyKind, Metadata, Package, PackageId};

use crate::error::{Error, InputError};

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

/// The packages that `-p` names, or else the members that cargo would build.
pub(super) fn roots<'a>(
    selection: &Selection,
    metadata: &'a Metadata,
) -> Result<Vec<&'a Package>, Error> {
    if selection.workspace {
        Ok(metadata.workspace_packages())
    } else if selection.packages.is_empty() {
        Ok(metadata.workspace_default_packages())
    } else {
        let specs = selection.packages.iter();
        specs.map(|spec| named(spec, metadata)).collect()
    }
}

/// `spec` is `NAME` or `NAME@VERSION`, where the version may be cut short.
pub(super) fn named<'a>(spec: &str, metadata: &'a Metadata) -> Result<&'a Package, Error> {
    let (name, version) = spec.split_once('@').unwrap_or((spec, ""));
    let same_name = |package: &&Package| package.name.replace('_', "-") == name.replace('_', "-");
    let candidates: Vec<_> = metadata.packages.iter().filter(same_name).collect();
    let fits = |package: &&&Package| {
        let own = package.version.to_string();
        let rest = own.strip_prefix(version);
        version.is_empty()
            || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '+']))
    };
    if let [package] = candidates.iter().filter(fits).collect::<Vec<_>>()[..] {
        return Ok(package);
    }
    let choices = Vec::from_iter(candidates.into_iter().map(self::spec));
    let spec = spec.to_owned();
    if choices.is_empty() {
        let name = name.to_owned();
        return Err(InputError::NoPackage { name, spec }.into());
    }
    Err(InputError::AmbiguousPackage { spec, choices }.into())
}

pub(super) fn spec(package: &Package) -> String {
    format!("{}@{}", package.name, package.version)
}

/// `root` and all that is linked into it.
pub(super) fn beneath<'a>(root: &'a PackageId, metadata: &'a Metadata) -> BTreeSet<&'a PackageId> {
    let (mut found, mut left) = (BTreeSet::new(), vec![root]);
    while let Some(id) = left.pop() {
        if found.insert(id)
            && let Some(resolve) = &metadata.resolve
        {
            let linked = resolve[id].deps.iter().filter(|dependency| {
                let mut kinds = dependency.dep_kinds.iter();
                kinds.any(|info| info.kind == DependencyKind::Normal)
            });
            left.extend(linked.map(|dependency| &dependency.pkg));
        }
    }
    found
}
