//! Turns on the features that a command line names.
//!
//! Cargo takes features only for members and their direct dependencies. So a feature of a dependency
//! that `-p` names is asked for through a member, which is first made to depend on it if need be.

use cargo_metadata::{DependencyKind, Metadata, Package, PackageId};
use itertools::Itertools;

use super::cargo::Cargo;
use super::mirror::Addition;
use super::select::{self, Selection};
use crate::Error;

#[derive(Default)]
pub(super) struct Features {
    pub flags: Vec<String>,
    /// The members through which features of dependencies are asked for.
    pub members: Vec<PackageId>,
}

/// `metadata` is of the project with its default features, and is replaced by that with these.
pub(super) fn choose(
    selection: &Selection,
    cargo: &mut Cargo<'_>,
    metadata: &mut Metadata,
) -> Result<Features, Error> {
    let indirect = wanted(selection, metadata)
        .filter_map(|(_, owner)| owner)
        .filter(|package| direct_user(package, metadata).is_none())
        .unique_by(|package| &package.id);
    let additions: Vec<_> = indirect
        .enumerate()
        .filter_map(|(number, package)| addition(number, package, metadata))
        .collect();
    if !additions.is_empty() {
        cargo.use_mirror(metadata.workspace_root.as_ref(), &additions)?;
        *metadata = cargo.metadata(&[])?;
    }
    let mut features = Features::default();
    for (feature, owner) in wanted(selection, metadata) {
        let user = owner.and_then(|package| direct_user(package, metadata));
        let prefix = match (user, owner) {
            (Some((member, name)), _) => {
                features.members.push(member.id.clone());
                format!("{name}/")
            }
            (None, Some(package)) => format!("{}/", package.name),
            (None, None) => String::new(),
        };
        features.flags.push(format!("--features={prefix}{feature}"));
    }
    if selection.all_features {
        features.flags.push("--all-features".into());
    }
    if selection.no_default_features {
        features.flags.push("--no-default-features".into());
    }
    if !features.flags.is_empty() {
        *metadata = cargo.metadata(&features.flags)?;
    }
    Ok(features)
}

/// Each feature, with the dependency that has it if `-p` names one.
fn wanted<'a>(
    selection: &'a Selection,
    metadata: &'a Metadata,
) -> impl Iterator<Item = (&'a str, Option<&'a Package>)> {
    let owner = move |feature: &str| {
        (selection.packages.iter())
            .filter_map(|spec| select::named(spec, metadata).ok())
            .filter(|package| !metadata.workspace_members.contains(&package.id))
            .find(|package| package.features.contains_key(feature))
    };
    let names = (selection.features.iter()).flat_map(|list| list.split([',', ' ']));
    names
        .filter(|name| !name.is_empty())
        .map(move |name| (name, owner(name)))
}

/// A member that links a package itself, and its name for it.
fn direct_user<'a>(package: &Package, metadata: &'a Metadata) -> Option<(&'a Package, &'a str)> {
    let mut members = metadata.workspace_packages().into_iter();
    members.find_map(|member| {
        let (name, is_linked) = declaration(member, package, metadata)?;
        is_linked.then_some((member, name))
    })
}

/// The key under which a member's manifest has a package, and whether that is linked into it.
fn declaration<'a>(
    member: &'a Package,
    package: &Package,
    metadata: &Metadata,
) -> Option<(&'a str, bool)> {
    let node = metadata.resolve.as_ref()?.nodes.iter();
    let mut edges = node
        .filter(|node| node.id == member.id)
        .flat_map(|node| &node.deps);
    let edge = edges.find(|edge| edge.pkg == package.id)?;
    let declared = (member.dependencies.iter()).filter(|own| own.name == *package.name);
    let mut renames = declared.filter_map(|own| own.rename.as_deref());
    let rename = renames.find(|name| name.replace('-', "_") == edge.name);
    let plain = member.dependencies.iter().map(|own| &*own.name);
    let name = rename.or_else(|| plain.into_iter().find(|name| **name == **package.name))?;
    let mut kinds = edge.dep_kinds.iter();
    Some((name, kinds.any(|info| info.kind == DependencyKind::Normal)))
}

/// Makes a package a direct dependency of a member that it lies beneath.
fn addition(number: usize, package: &Package, metadata: &Metadata) -> Option<Addition> {
    let mut members = metadata.workspace_packages().into_iter();
    let member = members.find(|own| select::beneath(&own.id, metadata).contains(&package.id))?;
    // Cargo wants one name for a package, also if it is a dev dependency already.
    let declared = declaration(member, package, metadata);
    Some(Addition {
        manifest: member.manifest_path.clone().into(),
        name: declared.map_or_else(|| format!("ucsan-{number}"), |(name, _)| name.into()),
        package: package.clone(),
    })
}
