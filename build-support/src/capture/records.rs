//! The stand-in compiler of build scripts, and the commands that they ran.

use std::collections::{BTreeMap, HashSet};
use std::env;
use std::ffi::OsString;
use std::path::Path;

use walkdir::WalkDir;

use crate::cache::Cache;
use crate::database::Record;
use crate::{Error, Stage, archive, clang, files, recorder, tools};

const SCRIPT: &str = include_str!("compiler.sh");

/// The variables under which build scripts compile through the stand-in.
pub(super) fn environment(cache: &Cache, host: &str) -> Result<Vec<(String, OsString)>, Error> {
    let lenient = format!("-Wno-error {}", clang::OLD_STYLE.join(" "));
    let mut variables = vec![
        ("UCSAN_CLANG".to_owned(), tools::find_clang(None)?.into()),
        ("UCSAN_LENIENT".to_owned(), lenient.into()),
    ];
    // Found through PATH, since build tools split a compiler's path at spaces.
    for (variable, name) in [("CC", "ucsan-clang"), ("CXX", "ucsan-clang++")] {
        cache.unpack_script(name, SCRIPT)?;
        for variable in [variable.to_owned(), format!("{variable}_{host}")] {
            variables.push((variable.replace('-', "_"), name.into()));
            variables.push((variable, name.into()));
        }
    }
    let mut path = cache.path("bin").into_os_string();
    path.push(":");
    path.push(env::var_os("PATH").unwrap_or_default());
    variables.push(("PATH".to_owned(), path));
    Ok(variables)
}

/// The commands of one build script, without its probes of the compiler, in order of file.
pub(super) fn read(out_dir: &Path) -> Result<Vec<Record>, Error> {
    let mut latest = BTreeMap::new();
    for invocation in recorder::read(&out_dir.with_file_name("ucsan-commands"))? {
        let Some(line) = invocation.line().filter(|own| own.stage == Stage::Compile) else {
            continue;
        };
        for source in &line.inputs {
            let object = invocation.folder.join(line.object_of(source));
            latest.insert(object, invocation.record(&line, source));
        }
    }
    let mut found: Vec<_> = latest.into_iter().map(|(to, own)| (own, to)).collect();
    let archived = archive_members(out_dir);
    let in_library = |object: &Path| archived.contains(&*files::name(object));
    if found.iter().any(|(_, object)| in_library(object)) {
        found.retain(|(_, object)| in_library(object));
    } else {
        found.retain(|(record, object)| {
            let generated = record.file.starts_with(out_dir);
            let probe = generated && record.file.file_stem().is_some_and(|s| s == "flag_check")
                || record.file.to_string_lossy().contains("/CMakeFiles/");
            object.is_file() && record.file.is_file() && !probe
        });
    }
    found.sort_by(|(a, of_a), (b, of_b)| (&a.file, of_a).cmp(&(&b.file, of_b)));
    let records = found.into_iter().map(|(record, _)| record);
    Ok(records.map(|record| portable(record, out_dir)).collect())
}

/// Keeps the place of our output folder out of the code, so that partitions agree on it.
fn portable(mut record: Record, out_dir: &Path) -> Record {
    for word in &mut record.arguments {
        let path = word.strip_prefix("-I").unwrap_or(word);
        if path.starts_with('/')
            && let Ok(real) = Path::new(path).canonicalize()
        {
            *word = format!("{}{}", &word[..word.len() - path.len()], real.display());
        }
    }
    let out_dir = files::real(out_dir);
    (record.arguments).push(format!("-fmacro-prefix-map={}=.", out_dir.display()));
    record
}

/// The file names of the members of every static library below `folder`.
fn archive_members(folder: &Path) -> HashSet<String> {
    let all = WalkDir::new(folder).into_iter().flatten();
    all.filter(|entry| files::has_extension(entry.path(), &["a"]))
        .flat_map(|entry| archive::member_names(entry.path()))
        .collect()
}
