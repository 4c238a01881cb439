//! Tells a bug from a broken contract, by experiments on the arguments of a minimal program.
//!
//! A caller can be asked for sensible arguments and for the right order of calls, but not for
//! sensible data. So a fault is the library's if the contents of a buffer lead to it, or if the code
//! tests a bound and gets it wrong. It is the caller's if no argument of the kind would do.
//!
//! | The fault | Grade |
//! |---|---|
//! | needs particular contents of a buffer, and occurs neither on plain letters nor on all data that lets the calls be made | high |
//! | is a use after free or a double free, of what the library both made and freed | high |
//! | breaks a stated size or a stated `nullable`, or a capacity that the code tests | high |
//! | needs a size that was guessed from position alone, a struct that was only zeroed, or a callback's failure | medium |
//! | is a loop over letters that ignores the length of its buffer | medium |
//! | needs a number just past one that the code refuses, or a negative one where large ones are refused | medium |
//! | comes of setting a property to the string that its own getter lent | medium |
//! | overflows the library's memory by writing, after calls with no particular data, unless it does so right in a function's first call | medium |
//! | needs a number that no test limits, a null, a larger buffer whatever the data, a function that is deprecated or starts with `_`, or a flag that is named for turning a check off | low |
//! | is a null access, a failed assertion or an uninitialised read that no data leads to | low |
//! | follows a call that failed, unless all that follows is to free the object. Zero is failure if it is for most of the library, and an enum says what is by the names of its values | low |
//! | gives a function such as `item_array_push` an object for which the library's own `item_is_array` or `item_is_valid` is false | low |
//! | mixes functions that must not be, uses a part of an object after the object has changed, or passes a container a node that need not be its own | low |

mod buffers;
mod data;
mod numbers;
mod state;
mod variants;

use ucsan_drivers::c::Api;
use ucsan_drivers::c::program::{Argument, Leaf, Maker, Place};
use ucsan_explorer::{Access, Witness};
use ucsan_model::{CALLER_FOLDER, SiteId};
use ucsan_runtime::abi::Code;

use super::bench::Bench;
use super::controls::Controls;
use super::shrink::Case;
use super::usage::{self, Doubt, Tie};
use crate::fault::{code_of, region_of};

pub(super) struct Judgement {
    pub doubts: Vec<Doubt>,
    /// The name of the caller's buffer that the fault lies in.
    pub buffer: Option<String>,
    /// Whether the fault needs particular contents of some buffer.
    pub needs_data: bool,
}

struct Judge<'j, 'a> {
    bench: &'j mut Bench<'a>,
    api: &'j Api,
    maker: &'j Maker<'j>,
    case: &'j Case,
    controls: &'j Controls,
    leaves: Vec<Leaf<'j>>,
    /// The arguments whose contents the fault needs.
    deciding: Vec<Place>,
    /// Whether it needs data of some length, or a number that the code tests.
    needs_amount: bool,
    doubts: Vec<Doubt>,
}

pub(super) fn judge(
    bench: &mut Bench<'_>,
    api: &Api,
    maker: &Maker<'_>,
    controls: &Controls,
    case: &Case,
) -> Judgement {
    let mut ties = |id, count| match bench.ask_after(api, &case.program, count, id) {
        Some(answer) if !answer.is_connected => Tie::Apart,
        Some(answer) if answer.is_owned => Tie::View,
        _ => Tie::Part,
    };
    let doubts = usage::doubts(api, &case.program, &mut ties);
    let mut judge = Judge {
        bench,
        api,
        maker,
        case,
        controls,
        leaves: case.program.leaves(api),
        deciding: Vec::new(),
        needs_amount: false,
        doubts,
    };
    let is_callers = judge.is_in_callers_memory();
    let buffer = judge.faulting_buffer().filter(|_| is_callers);
    let last = case.program.calls.len().saturating_sub(1);
    // A capacity that the library has stored, and tests, must hold whatever the other calls were.
    let storer = (buffer.as_ref())
        .filter(|leaf| leaf.place.call != last && judge.breaks_tested_capacity(leaf))
        .map(|leaf| leaf.place.call);
    judge.find_deciding_data();
    let is_scanned = buffer.is_some_and(|leaf| judge.runs_off_letters(&leaf));
    let needs_stated_null = judge.needs_stated_null();
    let dull = if is_scanned || needs_stated_null {
        None
    } else {
        judge.weigh_dull_data()
    };
    if storer.is_none() {
        judge.doubts.extend(dull);
        judge.weigh_failed_calls();
        judge.weigh_variants();
    }
    judge.weigh_numbers(|call| storer.is_none_or(|storer| call == storer || call == last));
    match code_of(&case.witness) {
        code if needs_stated_null => judge.weigh_omissions(code),
        Some(Code::OutOfBounds) if is_callers => judge.weigh_callers_buffer(buffer),
        Some(Code::OutOfBounds) => judge.weigh_overflow(),
        // To free what is no object at all is to follow a wild pointer.
        code @ Some(Code::InvalidFree) if region_of(&case.witness).is_none() => {
            judge.weigh_other(code)
        }
        Some(Code::UseAfterFree | Code::DoubleFree | Code::InvalidFree | Code::MismatchedFree) => {
            judge.weigh_lifetime(is_callers)
        }
        code => judge.weigh_other(code),
    }
    Judgement {
        buffer: buffer.map(|leaf| leaf.parameter.name.clone()),
        needs_data: !judge.deciding.is_empty(),
        doubts: judge.doubts,
    }
}

/// Whether a site is in the driver's own text, and not in a header of the library.
pub(super) fn is_drivers(program: &ucsan_model::Program, site: SiteId) -> bool {
    program
        .locations(site)
        .next()
        .is_some_and(|at| at.file.contains(CALLER_FOLDER))
}

fn offset(witness: &Witness) -> Option<i64> {
    let address = witness.fault.as_ref().map(|fault| fault.address as i64);
    region_of(witness).map(|region| region.offset).or(address)
}

impl<'j> Judge<'j, '_> {
    fn function(&self, leaf: &Leaf<'_>) -> &'j str {
        &self.api.functions[self.case.program.calls[leaf.place.call].function].name
    }

    fn last_function(&self) -> &'j str {
        let last = self.case.program.calls.last();
        last.map_or("", |call| &self.api.functions[call.function].name)
    }

    fn is_write(&self) -> bool {
        let fault = self.case.witness.fault.as_ref();
        fault.is_some_and(|fault| fault.access == Access::Write)
    }

    /// The fault, of whatever kind, with one argument changed.
    fn with(&mut self, place: Place, argument: Argument) -> Option<Witness> {
        let mut program = self.case.program.with(place, argument);
        program.fit(self.api);
        self.bench.fault(self.api, &program)
    }
}
