//! One run with all that a report needs.

use ucsan_model::{GlobalId, Program, SiteId, bare_name};
use ucsan_runtime::abi::{self, EventKind, Origin, Source};

use super::path::Path;
use crate::executor::convert::Gathered;
use crate::executor::{Damaged, InputNode, Trace, until_zero};
use crate::outcome::{Access, Condition, Ending, Fault, Region, Storage, Witness};

/// Of a longer path, the checks that passed are left out.
const MAX_STEPS_WITH_CHECKS: usize = 2000;

/// The frames of the user's code.
fn frames(program: &Program, sites: &[u64]) -> Vec<SiteId> {
    let is_own = |&site: &SiteId| program.site(site).is_some() && !program.in_model(site);
    sites.iter().copied().map(SiteId).filter(is_own).collect()
}

/// The place in the user's code that ended a run.
pub(crate) fn place(program: &Program, trace: &Trace) -> u64 {
    let sites = trace.stack().iter().copied();
    let mut sites = sites.filter(|&site| !program.in_model(SiteId(site)));
    let own = (sites.clone()).find(|&site| !program.in_rust_library(SiteId(site)));
    own.or(sites.next()).unwrap_or(0)
}

/// The library function that a call site names.
fn callee(program: &Program, site: SiteId) -> Option<String> {
    let function = program.function(program.callee(site)?)?;
    function.body.is_none().then(|| bare_name(&function.symbol))
}

fn fault(program: &Program, trace: &Trace, gathered: &Gathered) -> Option<Fault> {
    let fault = trace.outcome.fault;
    let access = match abi::Access::from_number(fault.access)? {
        abi::Access::Read => Access::Read,
        abi::Access::Write => Access::Write,
        abi::Access::Free => Access::Free,
    };
    let record = trace.inputs.get(fault.input as usize);
    let index = record.and_then(|record| gathered.index_of(record.key));
    let input = index.map(Storage::Input);
    let storage = abi::Storage::from_number(fault.storage).and_then(|storage| match storage {
        // The buffers that a Rust driver fills with input are on the heap.
        abi::Storage::Heap => input.or(Some(Storage::Heap)),
        abi::Storage::Stack => Some(Storage::Stack),
        abi::Storage::Global => Some(Storage::Global(GlobalId(fault.created))),
        abi::Storage::Input => input,
        abi::Storage::Region => None,
    });
    let ended = match until_zero(&trace.outcome.ended) {
        [] => &[fault.ended],
        stack => stack,
    };
    let region = storage.map(|storage| Region {
        storage,
        offset: fault.offset,
        size: fault.size,
        field: (fault.field_size != 0).then_some((fault.field_offset, fault.field_size)),
        allocated: frames(program, until_zero(&trace.outcome.created)),
        freed: frames(program, ended),
    });
    Some(Fault {
        access,
        address: fault.address,
        length: fault.length,
        region,
    })
}

pub(crate) fn build(
    program: &Program,
    path: &mut Path,
    ending: Ending,
    code: u8,
) -> Result<Witness, Damaged> {
    let trace = path.trace;
    let with_checks = trace.events.len() <= MAX_STEPS_WITH_CHECKS;
    let mut conditions = Vec::new();
    let mut roots = Vec::new();
    // A step with no site is a limit of ours on the arguments, and nothing that the code asked for.
    let steps = trace.steps().filter(|step| step.event.site != 0);
    for step in steps.filter(|step| with_checks || !step.is_passed_check()) {
        roots.push(path.condition(&step)?);
        conditions.push(Condition {
            site: SiteId(step.event.site),
            taken: (step.kind == EventKind::Branch).then(|| step.taken()),
        });
    }
    let gathered = Gathered::new(&trace, path.input);
    let stack = frames(program, trace.stack());
    let stubs = |detail| {
        let calls = trace.events_of(EventKind::Stub);
        let calls = calls.filter(move |event| event.detail == detail);
        calls.map(|event| SiteId(event.site))
    };
    Ok(Witness {
        code,
        ending,
        inside: stack.first().and_then(|&site| callee(program, site)),
        stack,
        fault: fault(program, &trace, &gathered),
        conditions,
        formula: path.solver().export(&roots),
        stubs: stubs(0).collect(),
        guesses: stubs(abi::GUESS).collect(),
        input: gathered.input,
        found_after: Default::default(),
    })
}

/// How much of a run's input no caller controls: results of stubs and globals that are not as they
/// start out, and shared objects. Of two runs that end alike, the one with less is easier to believe.
pub(crate) fn assumptions(path: &Path) -> usize {
    let Path { trace, input, .. } = path;
    let weight = |source: Source| match Origin::from_number(source.origin) {
        // One call that fails is harder to believe than any amount of data from those that succeed.
        Some(Origin::Output) if source.detail as u32 & 0xff >= abi::ERRNO_AT_ENTRY => 1 << 16,
        Some(Origin::Global | Origin::Result | Origin::Output) => 1,
        _ => 0,
    };
    let records = trace.inputs.iter();
    let changed = records.filter(|record| input.bytes_of(record.key).next().is_some());
    let invented: usize = changed.map(|record| weight(record.source)).sum();
    let is_shared = |pointer: InputNode| {
        pointer.has(abi::ExprRecord::DEREFERENCED)
            && input.is_mapped(pointer.address())
            && input.address_of(pointer.pointee()) != Some(pointer.address())
    };
    invented + usize::from(trace.input_nodes().any(is_shared))
}
