//! A folder of test cases that users edit and add to, laid out as MSET lays it out.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::{Bug, Case, Error, Program};

/// What a folder holds.
#[derive(Debug, Default)]
pub struct Contents {
    pub cases: Vec<Case>,
    /// C files that belong to no case: misnamed, or validation programs without a variant.
    pub skipped: Vec<PathBuf>,
}

/// Where the binaries of the cases in `folder` are kept.
pub fn binaries(folder: &Path) -> PathBuf {
    folder.join("test_case_binaries")
}

/// The parts of `<case>_<n>` or `<case>_validation_<n>`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Name {
    case: String,
    validation: bool,
    number: u64,
}

impl Name {
    fn parse(stem: &str) -> Option<Self> {
        let (rest, number) = stem.rsplit_once('_')?;
        let case = rest.strip_suffix("_validation");
        Some(Self {
            case: case.unwrap_or(rest).to_owned(),
            validation: case.is_some(),
            number: number.parse().ok()?,
        })
    }
}

/// The names in a folder, sorted. A folder that does not exist is empty.
fn entries(folder: &Path) -> Result<Vec<String>, Error> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let listing = fs::read_dir(folder).map_err(Error::io("list", folder))?;
    let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    Ok(listing.flatten().map(name).sorted().collect())
}

fn group(mut programs: Vec<(Name, Program)>) -> Contents {
    programs.sort_by(|a, b| a.0.cmp(&b.0));
    let mut cases = BTreeMap::<_, Case>::new();
    for (name, program) in programs {
        let key = (Bug::of_case(&name.case), name.case.clone());
        let case = cases.entry(key).or_default();
        case.name = name.case;
        if name.validation {
            case.validations.push(program);
        } else {
            case.variants.push(program);
        }
    }
    let mut cases: Vec<Case> = cases.into_values().collect();
    let bugless = cases.extract_if(.., |case| case.variants.is_empty());
    let skipped = bugless.flat_map(|case| case.validations);
    let skipped = skipped.filter_map(|program| program.file).collect();
    Contents { cases, skipped }
}

/// Whether `folder` holds any C file.
pub fn has_sources(folder: &Path) -> bool {
    entries(folder).is_ok_and(|names| names.iter().any(|name| name.ends_with(".c")))
}

/// Reads the cases in `folder`, whoever wrote them.
pub fn read(folder: &Path) -> Result<Contents, Error> {
    let mut programs = Vec::new();
    let mut misnamed = Vec::new();
    for entry in entries(folder)? {
        let Some(stem) = entry.strip_suffix(".c") else {
            continue;
        };
        let file = folder.join(&entry);
        let Some(name) = Name::parse(stem) else {
            misnamed.push(file);
            continue;
        };
        let program = Program {
            name: stem.to_owned(),
            source: ucsan_model::files::read(&file)?,
            file: Some(file),
        };
        programs.push((name, program));
    }
    let mut contents = group(programs);
    contents.skipped.extend(misnamed);
    if contents.cases.is_empty() {
        return Err(Error::NoCases(folder.to_owned()));
    }
    Ok(contents)
}

/// The program that a binary was built from. A setup command may have added an extension.
fn program_of_binary(file_name: &str) -> &str {
    let stem = file_name.split('.').next().unwrap_or(file_name);
    stem.strip_suffix("_baseline").unwrap_or(stem)
}

/// The cases that have binaries in `folder`, and those with sources there that failed to get one.
pub fn read_prebuilt(folder: &Path) -> Result<Contents, Error> {
    let built = entries(&binaries(folder))?;
    let sources = entries(folder)?;
    let mut stems: Vec<&str> = built.iter().map(|name| program_of_binary(name)).collect();
    let cases: Vec<Name> = stems.iter().filter_map(|stem| Name::parse(stem)).collect();
    if cases.is_empty() {
        return Err(Error::NoBinaries(binaries(folder)));
    }
    stems.extend(sources.iter().filter_map(|name| name.strip_suffix(".c")));
    let programs = stems.into_iter().sorted().dedup().filter_map(|stem| {
        let name = Name::parse(stem).filter(|name| cases.iter().any(|c| c.case == name.case))?;
        let program = Program {
            name: stem.to_owned(),
            source: String::new(),
            file: Some(folder.join(format!("{stem}.c"))),
        };
        Some((name, program))
    });
    Ok(group(programs.collect()))
}

/// Writes `cases` to `folder`, which must be empty unless `clean` is set.
///
/// Cleaning removes the sources and binaries that are named as cases of a known bug type, and
/// nothing else.
pub fn write(folder: &Path, cases: &[Case], clean: bool) -> Result<(), Error> {
    if clean {
        remove_programs(folder, |name| name.strip_suffix(".c"))?;
        remove_programs(&binaries(folder), |name| Some(program_of_binary(name)))?;
    } else if entries(folder)?.iter().any(|name| !name.starts_with('.')) {
        return Err(Error::FolderInUse(folder.to_owned()));
    }
    for program in cases.iter().flat_map(Case::programs) {
        let file = folder.join(format!("{}.c", program.name));
        ucsan_model::files::write_atomic(&file, program.source.as_bytes())
            .map_err(Error::io("write", &file))?;
    }
    Ok(())
}

fn remove_programs(folder: &Path, stem: fn(&str) -> Option<&str>) -> Result<(), Error> {
    for entry in entries(folder)? {
        let name = stem(&entry).and_then(Name::parse);
        let file = folder.join(&entry);
        if name.is_some_and(|name| Bug::of_case(&name.case) != Bug::Other) && file.is_file() {
            fs::remove_file(&file).map_err(Error::io("remove", &file))?;
        }
    }
    Ok(())
}
