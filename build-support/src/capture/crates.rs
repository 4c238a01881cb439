//! The stand-in for rustc in a cargo build, and the crates that it recorded.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, Message, PackageId, Target};
use ucsan_model::Skipped;

use super::package::{self, Package};
use super::select;
use crate::cache::Cache;
use crate::error::{Error, InputError};
use crate::files;
use crate::rust::{Crate, FLAGS};

const SCRIPT: &str = include_str!("rustc.sh");
/// The options after `-C` that change what a program means, but for those in [`FLAGS`].
const CODE_OPTIONS: [&str; 2] = ["target-cpu=", "target-feature="];

/// The variables under which cargo leaves bitcode beside each of the target's crates.
pub(super) fn environment(cache: &Cache) -> Result<Vec<(String, OsString)>, Error> {
    let path = cache.unpack_script("ucsan-rustc", SCRIPT)?;
    cache.unpack_script("wrapped/rustc", SCRIPT)?;
    Ok(vec![
        // This also displaces a compiler cache, which the cc crate would put before the C compiler.
        ("RUSTC_WRAPPER".into(), path.into()),
        ("UCSAN_RUST_FLAGS".into(), FLAGS.join(" ").into()),
    ])
}

/// The library and programs of a package that cargo compiled without leaving their bitcode.
pub(super) fn unrecorded(own: &cargo_metadata::Package, messages: &[Message]) -> Vec<Skipped> {
    let artifacts = || {
        messages.iter().filter_map(|message| match message {
            Message::CompilerArtifact(artifact) if artifact.package_id == own.id => Some(artifact),
            _ => None,
        })
    };
    // A library that build scripts use too is also compiled for them.
    let is_lost = |target: &&Target| {
        let builds: Vec<_> = artifacts().filter(|own| own.target == **target).collect();
        !builds.is_empty() && builds.into_iter().all(|own| bitcode(own).is_none())
    };
    let targets = own.targets.iter();
    let runnable = targets.filter(|target| !target.is_custom_build() && !target.is_proc_macro());
    let describe = |target: &Target| {
        let reason = format!(
            "cargo left no bitcode of the crate `{}`; does a wrapper replace rustc?",
            target.name
        );
        Skipped::new(select::spec(own), reason)
    };
    runnable.filter(is_lost).map(describe).collect()
}

/// The Rust of a package, if any compiled. `beneath` has the package and all that is linked into
/// it, and `foreign` the databases of their C.
pub(super) fn package(
    own: &cargo_metadata::Package,
    beneath: &BTreeSet<&PackageId>,
    foreign: &[PathBuf],
    messages: &[Message],
    cache: &Cache,
) -> Result<Option<Package>, Error> {
    let mut package = Package::new(own);
    for mut found in crates(&own.id, beneath, messages)? {
        found.foreign = foreign.to_vec();
        let stem = format!("crates/{}", found.name);
        let description = package::store(own, &stem, &found, &found, cache)?;
        package.recipe.crates.push(description);
    }
    Ok((!package.recipe.crates.is_empty()).then_some(package))
}

/// A package's library and programs.
fn crates(
    id: &PackageId,
    beneath: &BTreeSet<&PackageId>,
    messages: &[Message],
) -> Result<Vec<Crate>, Error> {
    let (mut crates, mut libraries) = (Vec::new(), Vec::new());
    let mut described = Vec::new();
    // Cargo reports a crate after those that it depends on.
    for message in messages {
        if let Message::CompilerArtifact(artifact) = message
            && beneath.contains(&artifact.package_id)
            && let Some(bitcode) = bitcode(artifact)
        {
            if artifact.package_id == *id {
                let path = bitcode.with_extension("command");
                let record = files::read(&path)?;
                let mut own = parse(artifact, &String::from_utf8_lossy(&record))
                    .ok_or(InputError::CrateDescription(path, None))?;
                own.dependencies.extend(libraries.iter().rev().cloned());
                own.libraries.clone_from(&described);
                crates.push(own);
            } else {
                described.extend(library(artifact, &bitcode));
            }
            libraries.extend((!artifact.target.is_bin()).then_some(bitcode));
        }
    }
    Ok(crates)
}

/// A dependency and its metadata, if its command was recorded.
fn library(artifact: &Artifact, bitcode: &Path) -> Option<(Crate, PathBuf)> {
    let record = files::read(&bitcode.with_extension("command")).ok()?;
    let own = parse(artifact, &String::from_utf8_lossy(&record))?;
    let metadata = artifact
        .filenames
        .iter()
        .find(|file| file.extension() == Some("rmeta"))?;
    Some((own, metadata.into()))
}

fn bitcode(artifact: &Artifact) -> Option<PathBuf> {
    let mut outputs = artifact.filenames.iter();
    let metadata = outputs.find(|file| file.extension() == Some("rmeta"))?;
    let name = metadata.file_stem()?.strip_prefix("lib")?;
    Some(metadata.with_file_name(format!("{name}.bc")).into())
        .filter(|path: &PathBuf| path.is_file())
}

/// None if the record is cut short.
fn parse(artifact: &Artifact, record: &str) -> Option<Crate> {
    let (command, variables) = record.split_once("\0\0")?;
    let mut words = command.split('\0');
    let (folder, rustc) = (Path::new(words.next()?), words.next()?);
    let name = artifact.target.name.replace('-', "_");
    // Where the project is mirrored, reports still name the user's own files.
    let mut own = Crate::new(&name, files::real(&artifact.target.src_path), folder);
    own.rustc = rustc.into();
    own.edition = Some(artifact.target.edition.as_str().to_owned());
    while let Some(word) = words.next() {
        let (flag, value) = match word {
            "--cfg" | "--extern" | "--codegen" | "-C" | "-L" | "-Z" => (word, words.next()?),
            _ if word.starts_with("--") => word.split_once('=').unwrap_or_default(),
            _ => word.split_at_checked(2).unwrap_or_default(),
        };
        match flag {
            "--cfg" | "--extern" => own.args.push(format!("{flag}={value}")),
            "-L" => own.search.push(format!("-L{value}")),
            "-C" | "--codegen" => {
                let option = value.replacen("target_", "target-", 1);
                if CODE_OPTIONS.iter().any(|name| option.starts_with(name)) {
                    own.args.push(format!("-C{option}"));
                }
            }
            "-Z" if !value.starts_with("sanitizer") => own.args.push(format!("-Z{value}")),
            _ => {}
        }
    }
    for (name, value) in variables
        .split('\0')
        .filter_map(|pair| pair.split_once('='))
    {
        own.environment.push((name.into(), value.into()));
    }
    Some(own)
}
