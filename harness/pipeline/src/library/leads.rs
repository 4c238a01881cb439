//! First programs that come from elsewhere: from the faults of single functions, and from sample data.

use fastrand::Rng;
use itertools::Itertools;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::Function;
use ucsan_drivers::c::program::{Argument, Bytes, Maker, Program, Values};
use ucsan_model::{Finding, FunctionId, Input, Origin, bare_name};
use ucsan_seeds::Seed;
use ucsan_triage::calls::is_plain;

use super::project::LONGEST_SAMPLE;

/// Each sample is given to every function that takes data, as far as this many programs allow.
const MOST_PROGRAMS: usize = 8192;

/// The inputs on which searches from single functions saw faults, each with its entry.
pub(super) fn inputs(built: &ucsan_model::Program, leads: &[&Finding]) -> Vec<(FunctionId, Input)> {
    let seeds = leads.iter().flat_map(|finding| {
        let others = finding.also.iter().map(|other| &other.seed);
        others.chain([&finding.seed])
    });
    let input = |path: &std::path::PathBuf| {
        let seed = Seed::load(path).ok()?;
        let bound = seed.bind(built).ok()?;
        Some((bound.task.entry, bound.input))
    };
    seeds.filter_map(input).collect()
}

/// The buffers of an input. An internal function often gets a piece of what a public one is given.
pub(super) fn buffers(input: &Input) -> impl Iterator<Item = Vec<u8>> {
    let holds_pointer = |&index: &usize| {
        let mut pointers = input.objects.iter().filter_map(|object| object.pointer());
        pointers.any(|(holder, _)| holder == index)
    };
    let pointees = (0..input.objects.len()).filter(|&at| input.objects[at].pointer().is_some());
    let plain = pointees.filter(move |index| !holds_pointer(index));
    plain.map(|index| contents(input, index))
}

fn contents(input: &Input, index: usize) -> Vec<u8> {
    let object = &input.objects[index];
    let size = input.size(index).unwrap_or(object.span().end.max(0) as u64);
    object.slice(0..size.min(LONGEST_SAMPLE * 4) as i64)
}

/// A call of the entry, if that is public, with the numbers and buffers of an input. Its objects are
/// made by real calls, where the input has invented them.
pub(super) fn call_with(
    api: &Api,
    maker: &Maker<'_>,
    built: &ucsan_model::Program,
    (entry, input): &(FunctionId, Input),
) -> Option<Program> {
    let symbol = built.symbol(*entry);
    let count = built.signature(*entry)?.parameters.len();
    let is_it = |own: &Function| {
        own.parameters.len() == count
            && (own.symbol == symbol || own.symbol.is_empty() && own.name == bare_name(symbol))
    };
    let function = api.functions.iter().position(is_it)?;
    let mut program = maker.program_for(function, Values::Plain, &mut Rng::with_seed(0))?;
    for (index, argument) in program.calls.last_mut()?.arguments.iter_mut().enumerate() {
        take_argument(input, index, argument);
    }
    program.fit(api);
    Some(program)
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
            *bytes = Bytes {
                data: contents(input, pointee),
                padding: 0,
            };
        }
        _ => {}
    }
    Some(())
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
    programs.into_iter().unique_by(Program::functions).collect()
}
