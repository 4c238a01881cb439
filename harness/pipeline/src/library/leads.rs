//! First programs that come from elsewhere: from the faults of single functions, and from users' files.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use itertools::Itertools;
use ucsan_build::Recipe;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::program::{Argument, Bytes, Maker, Program, Values};
use ucsan_model::{Finding, Input, Origin, bare_name, naming};
use ucsan_seeds::Seed;
use ucsan_triage::calls::is_plain;
use walkdir::WalkDir;

/// In bytes. A longer file would make every mutant of it slow.
const LONGEST_SAMPLE: u64 = 16 << 10;
const MOST_SAMPLES: usize = 512;
/// Each sample is given to every function that takes data, as far as this many programs allow.
const MOST_PROGRAMS: usize = 8192;

/// Calls of a public function with the numbers and buffers on which a search from it saw a fault.
/// Its objects are made by real calls, where that search invented them.
pub(super) fn from_findings<'a>(
    api: &Api,
    maker: &Maker<'_>,
    built: &ucsan_model::Program,
    findings: impl Iterator<Item = &'a Finding>,
) -> Vec<Program> {
    let mut rng = Rng::with_seed(0);
    let seeds = findings.flat_map(|finding| {
        finding
            .also
            .iter()
            .map(|other| &other.seed)
            .chain([&finding.seed])
    });
    let program = |path: &std::path::PathBuf| {
        let seed = Seed::load(path).ok()?;
        let bound = seed.bind(built).ok()?;
        let symbol = built.symbol(bound.task.entry);
        let count = built.signature(bound.task.entry)?.parameters.len();
        let is_it = |own: &ucsan_drivers::c::api::Function| {
            own.parameters.len() == count
                && (own.symbol == symbol || own.symbol.is_empty() && own.name == bare_name(symbol))
        };
        let mut program = maker.program_for(
            api.functions.iter().position(is_it)?,
            Values::Plain,
            &mut rng,
        )?;
        for (index, argument) in program.calls.last_mut()?.arguments.iter_mut().enumerate() {
            take_argument(&bound.input, index, argument);
        }
        program.fit(api);
        Some(program)
    };
    seeds.filter_map(program).collect()
}

fn take_argument(input: &Input, index: usize, argument: &mut Argument) -> Option<()> {
    let origin = Origin::Parameter {
        index: index as u32,
    };
    let own = input
        .objects
        .iter()
        .position(|object| object.origin == origin);
    match argument {
        Argument::Number(number) => {
            *number = own.map_or(0, |own| input.objects[own].number(0, 8) as i64)
        }
        Argument::Bytes(bytes) => {
            let own = own?;
            let pointee = input
                .objects
                .iter()
                .position(|object| object.pointer() == Some((own, 0)))?;
            let object = &input.objects[pointee];
            let size = input
                .size(pointee)
                .unwrap_or(object.span().end.max(0) as u64);
            *bytes = Bytes {
                data: object.slice(0..size.min(LONGEST_SAMPLE * 4) as i64),
                padding: 0,
            };
        }
        _ => {}
    }
    Some(())
}

fn is_code(file: &Path) -> bool {
    const CODE: &[&str] = &[
        "c", "h", "cc", "cpp", "cxx", "hpp", "o", "py", "sh", "am", "cmake",
    ];
    file.extension()
        .is_some_and(|end| CODE.iter().any(|code| end == *code))
}

/// The contents of the data files in a folder, down to `depth`, the smallest first.
pub(super) fn samples_in(folder: &Path, depth: usize) -> Vec<Vec<u8>> {
    let is_visible = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let files = WalkDir::new(folder)
        .max_depth(depth)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_visible)
        .flatten();
    let is_small = |file: &walkdir::DirEntry| {
        file.metadata()
            .is_ok_and(|own| own.is_file() && own.len() <= LONGEST_SAMPLE)
    };
    let mut samples: Vec<_> = files
        .filter(|file| is_small(file) && !is_code(file.path()))
        .flat_map(|file| fs::read(file.path()))
        .collect();
    samples.sort_by_key(Vec::len);
    samples.truncate(MOST_SAMPLES);
    samples
}

/// The data files in the folders of tests and examples that lie beside a program's sources, or one level up.
pub(crate) fn samples_of_tests(recipe: &Recipe) -> Vec<Vec<u8>> {
    const FOLDERS: &[&str] = &[
        "test", "tests", "testdata", "example", "examples", "sample", "samples", "fuzz", "fuzzing",
        "corpus",
    ];
    const DEPTH: usize = 5;
    let sources = ucsan_build::compilations(recipe).unwrap_or_default();
    let near = sources
        .iter()
        .flat_map(|own| own.file.ancestors().skip(1).take(2))
        .unique();
    let beside = near.flat_map(|folder| fs::read_dir(folder).into_iter().flatten().flatten());
    let is_of_tests = |entry: &fs::DirEntry| {
        naming::has_word(&entry.file_name().to_string_lossy(), FOLDERS) && entry.path().is_dir()
    };
    let mut samples: Vec<_> = beside
        .filter(is_of_tests)
        .flat_map(|folder| samples_in(&folder.path(), DEPTH))
        .collect();
    samples.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    samples.dedup();
    samples.truncate(MOST_SAMPLES);
    samples
}

/// Each of the `plain` programs that takes data, with each sample as its main data.
pub(super) fn with_samples(api: &Api, plain: &[Program], samples: &[Vec<u8>]) -> Vec<Program> {
    let pairs = samples.iter().cartesian_product(plain);
    let programs = pairs.filter_map(|(sample, program)| program.with_material(api, sample));
    programs.take(MOST_PROGRAMS).collect()
}

/// One program for each sequence of calls among those that are plain and have data, the shortest first.
pub(super) fn hosts(api: &Api, mut programs: Vec<Program>) -> Vec<Program> {
    programs.retain(|program| is_plain(api, program) && !program.material(api).is_empty());
    programs.sort_by_key(|program| program.calls.len());
    let functions =
        |program: &Program| Vec::from_iter(program.calls.iter().map(|call| call.function));
    programs.into_iter().unique_by(functions).collect()
}
