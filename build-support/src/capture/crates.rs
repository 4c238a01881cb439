//! The stand-in for rustc in a cargo build, and the crates that it recorded.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use cargo_metadata::{Artifact, Message, PackageId};

use super::package::{self, Package};
use crate::cache::Cache;
use crate::error::{Error, InputError};
use crate::files;
use crate::rust::{Crate, FLAGS};

/// The variables under which cargo leaves bitcode in `output`, its folder for the target's crates.
pub(super) fn environment(cache: &Cache, output: &Path) -> Result<Vec<(String, OsString)>, Error> {
    let path = cache.unpack_script("ucsan-rustc", include_str!("rustc.sh"))?;
    Ok(vec![
        // This also displaces a compiler cache, which the cc crate would put before the C compiler.
        ("RUSTC_WRAPPER".into(), path.into()),
        ("UCSAN_RUST_OUTPUT".into(), output.join("debug/deps").into()),
        ("UCSAN_RUST_FLAGS".into(), FLAGS.join(" ").into()),
    ])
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
    let (mut crates, mut libraries, mut environment) = (Vec::new(), Vec::new(), Vec::new());
    let mut described = Vec::new();
    // Cargo reports a crate after those that it depends on.
    for message in messages {
        match message {
            Message::BuildScriptExecuted(script) if script.package_id == *id => {
                environment.clone_from(&script.env);
            }
            Message::CompilerArtifact(artifact) if beneath.contains(&artifact.package_id) => {
                let Some(bitcode) = bitcode(artifact) else {
                    continue;
                };
                if artifact.package_id == *id {
                    let path = bitcode.with_extension("command");
                    let record = files::read(&path)?;
                    let mut own = parse(artifact, &String::from_utf8_lossy(&record))
                        .ok_or(InputError::CrateDescription(path, None))?;
                    own.environment.extend(environment.iter().cloned());
                    own.dependencies.extend(libraries.iter().rev().cloned());
                    own.libraries.clone_from(&described);
                    crates.push(own);
                } else {
                    described.extend(library(artifact, &bitcode, messages));
                }
                libraries.extend((!artifact.target.is_bin()).then_some(bitcode));
            }
            _ => {}
        }
    }
    Ok(crates)
}

/// A dependency and its metadata, if its command was recorded.
fn library(artifact: &Artifact, bitcode: &Path, messages: &[Message]) -> Option<(Crate, PathBuf)> {
    let record = files::read(&bitcode.with_extension("command")).ok()?;
    let mut own = parse(artifact, &String::from_utf8_lossy(&record))?;
    for message in messages {
        if let Message::BuildScriptExecuted(script) = message
            && script.package_id == artifact.package_id
        {
            own.environment.extend(script.env.iter().cloned());
        }
    }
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
        match word {
            "--cfg" | "--extern" => own.args.push(format!("{word}={}", words.next()?)),
            "-L" => own.search.push(format!("-L{}", words.next()?)),
            _ if word.starts_with("--cfg=") => own.args.push(word.to_owned()),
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
