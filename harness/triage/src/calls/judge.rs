//! Tells a bug from a broken contract, by experiments on the arguments of a minimal program.
//!
//! A caller can be asked for sensible arguments and for the right order of calls, but not for
//! sensible data. So a fault is the library's if the contents of a buffer lead to it, or if the code
//! tests a bound and gets it wrong. It is the caller's if no argument of the kind would do.

use std::cmp::Ordering;

use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::{Integer, Parameter, Shape};
use ucsan_drivers::c::contracts::{Effect, Role, Size, Source};
use ucsan_drivers::c::program::{Argument, Bytes, Leaf, Place};
use ucsan_drivers::c::source::driver::THUNK;
use ucsan_explorer::{Access, Storage, Witness};
use ucsan_model::AssumptionKind::{GuessedContract, GuessedExtent, Precondition};
use ucsan_model::{CALLER_FOLDER, SiteId, bare_name, naming};
use ucsan_runtime::abi::Code;

use super::bench::{Bench, is_same};
use super::shrink::Case;
use super::usage::{self, Doubt, Tie};
use crate::fault::{code_of, region_of};

/// A fault with no more frames of the library's than this is in the function that was called, or
/// in a helper of that.
const SHALLOW: usize = 2;

/// A test that lets through this many bad numbers, or more, was not meant to let through none.
const NEAR_MISS: i64 = 21;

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
    case: &'j Case,
    leaves: Vec<Leaf<'j>>,
    /// The arguments whose contents the fault needs.
    deciding: Vec<Place>,
    /// Whether it needs data of some length, or a number that the code tests.
    needs_amount: bool,
    doubts: Vec<Doubt>,
}

pub(super) fn judge(bench: &mut Bench<'_>, api: &Api, case: &Case) -> Judgement {
    let mut ties = |id, count| match bench.ask_after(api, &case.program, count, id) {
        Some(answer) if !answer.is_connected => Tie::Apart,
        Some(answer) if answer.is_owned => Tie::View,
        _ => Tie::Part,
    };
    let doubts = usage::doubts(api, &case.program, &mut ties);
    let mut judge = Judge {
        bench,
        api,
        case,
        leaves: case.program.leaves(api),
        deciding: Vec::new(),
        needs_amount: false,
        doubts,
    };
    judge.find_deciding_data();
    judge.weigh_dull_data();
    judge.weigh_numbers();
    judge.weigh_failed_calls();
    let is_callers = judge.is_in_callers_memory();
    let buffer = judge.faulting_buffer().filter(|_| is_callers);
    match code_of(&case.witness) {
        Some(Code::OutOfBounds) if is_callers => judge.weigh_callers_buffer(buffer),
        Some(Code::OutOfBounds) => judge.weigh_overflow(),
        Some(Code::UseAfterFree | Code::DoubleFree | Code::InvalidFree) => {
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

    /// The fault, of whatever kind, with one argument changed.
    fn with(&mut self, place: Place, argument: Argument) -> Option<Witness> {
        let mut program = self.case.program.with(place, argument);
        program.fit(self.api);
        self.bench.fault(self.api, &program)
    }

    fn persists_with(&mut self, place: Place, argument: Argument) -> bool {
        self.with(place, argument)
            .is_some_and(|other| is_same(&self.case.witness, &other))
    }

    /// How many of three kinds of dull data have the fault too.
    fn fillers_that_fault(&mut self, leaf: &Leaf<'_>, bytes: &Bytes) -> usize {
        let is_string = leaf.parameter.contract.role == Role::String;
        let (fillers, length) = if is_string {
            (*b"a1Z", bytes.data.len().max(1))
        } else {
            (*b"a\0\xff", bytes.data.len())
        };
        let filled = |filler| {
            Argument::Bytes(Bytes {
                data: vec![filler; length],
                ..*bytes
            })
        };
        fillers
            .into_iter()
            .filter(|&filler| self.persists_with(leaf.place, filled(filler)))
            .count()
    }

    fn find_deciding_data(&mut self) {
        for leaf in self.leaves.clone() {
            match leaf.argument {
                Argument::Bytes(bytes)
                    if !bytes.data.is_empty() || leaf.parameter.contract.role == Role::String =>
                {
                    if self.fillers_that_fault(&leaf, bytes) <= 1 {
                        self.deciding.push(leaf.place);
                    }
                    // The program is minimal, so shorter data does not have the fault.
                    self.needs_amount |= bytes.size() > 2
                        && leaf.parameter.contract.role != Role::Buffer(Size::Unknown);
                }
                Argument::Strings(_)
                    if !self.persists_with(leaf.place, Argument::Strings(Vec::new())) =>
                {
                    self.deciding.push(leaf.place);
                }
                _ => {}
            }
        }
        if self.deciding.len() > 1 && self.needs_only_equal_data() {
            self.deciding.clear();
        }
    }

    /// Whether the deciding buffers need only be alike, as those do that a function compares.
    fn needs_only_equal_data(&mut self) -> bool {
        [b'a', 0xff].into_iter().all(|filler| {
            let mut program = self.case.program.clone();
            for &place in &self.deciding {
                if let Argument::Bytes(bytes) = program.at(place) {
                    bytes.data.fill(filler);
                }
            }
            self.bench
                .repeats(self.api, &mut program, &self.case.witness)
                .is_some()
        })
    }

    /// The fault, of whatever kind, with letters in place of the data of some arguments.
    fn with_letters(&mut self, places: &[Place]) -> Option<Witness> {
        let mut program = self.case.program.clone();
        for &place in places {
            if let Argument::Bytes(bytes) = program.at(place) {
                bytes.data = vec![b'a'; bytes.data.len().max(1)];
            }
        }
        program.fit(self.api);
        self.bench.fault(self.api, &program)
    }

    /// Calls that fault on the dullest data are wrong themselves: any use of them would have shown it.
    fn weigh_dull_data(&mut self) {
        let deciding = self.deciding.clone();
        if !deciding.is_empty() && self.with_letters(&deciding).is_some() {
            self.deciding.clear();
            let text = "these calls are right, although they fault on plain letters too".into();
            self.doubts.push((Precondition, text));
        }
    }

    /// A number that no test holds back is the caller's to keep in range.
    fn weigh_numbers(&mut self) {
        for leaf in self.leaves.clone() {
            let (Some(number), Some(integer)) = (leaf.free_number(), leaf.parameter.ty.integer())
            else {
                continue;
            };
            if leaf.parameter.contract.source == Source::Stated {
                self.needs_amount = true;
                continue;
            }
            let (name, function) = (&leaf.parameter.name, self.function(&leaf));
            let is_needed = number != 0;
            if self.is_unchecked(&leaf, number, integer)
                || !is_needed && self.needs_zero(leaf.place)
            {
                let text =
                    format!("`{name}` of `{function}` may be {number}, although no test limits it");
                self.doubts.push((Precondition, text));
            } else if number < 0 && integer.is_signed || is_needed && self.deciding.is_empty() {
                self.needs_amount = true;
                self.doubts.push((
                    GuessedContract,
                    format!("`{name}` of `{function}` may be {number}"),
                ));
            }
        }
    }

    /// Whether a far larger number is not refused, but leads to a fault too. The program is minimal,
    /// so zero is a number that the fault does not need, and one is as likely a flag as an amount:
    /// those count only if they steer the access.
    fn is_unchecked(&mut self, leaf: &Leaf<'_>, number: i64, integer: Integer) -> bool {
        let witness = &self.case.witness;
        let place = leaf.place;
        let is_amount = number == 1 && naming::measure(&leaf.parameter.name).is_some();
        let is_led_by_data = !self.deciding.is_empty() && !is_amount;
        // A round number may be harmless only because it is cut to a byte. Where data leads to the
        // fault the number may be flags, and a near one would keep those that it needs.
        let near =
            (number >= 0 && self.deciding.is_empty()).then(|| number.saturating_add(NEAR_MISS));
        [1 << 20, 1 << 30]
            .into_iter()
            .chain(near)
            .any(|large: i64| {
                let fault = self.with(place, Argument::Number(large.min(integer.largest() - 1)));
                fault.is_some_and(|other| {
                    let is_there = other.stack.first() == witness.stack.first();
                    match number {
                        0 | 1 if is_led_by_data => false,
                        0 => is_there && offset(&other) != offset(witness),
                        _ => true,
                    }
                })
            })
    }

    /// Whether zero itself is the trouble, as it is for a size or a divisor.
    fn needs_zero(&mut self, place: Place) -> bool {
        self.deciding.is_empty()
            && [1, 8]
                .into_iter()
                .all(|other| self.with(place, Argument::Number(other)).is_none())
    }

    fn weigh_failed_calls(&mut self) {
        let calls = &self.case.program.calls;
        for (index, call) in calls.iter().enumerate().take(calls.len().saturating_sub(1)) {
            let function = &self.api.functions[call.function];
            let is_signed = match function.result.shape {
                // An error code in a `size_t` is a negative number too.
                Shape::Integer(integer) => integer.is_signed || integer.bytes == 8,
                ref shape => matches!(shape, Shape::Choice(_)),
            };
            let answer = self
                .bench
                .ask_after(self.api, &self.case.program, index + 1, 0);
            if is_signed && answer.is_some_and(|answer| answer.result == Ordering::Less) {
                let text = format!(
                    "a caller may go on after `{}` has returned a negative number",
                    function.name
                );
                self.doubts.push((Precondition, text));
            }
        }
    }

    /// The runtime allocates the caller's blocks, so no frame of the library's is on their stack.
    fn is_in_callers_memory(&self) -> bool {
        let program = self.bench.library.program;
        region_of(&self.case.witness).is_some_and(|region| {
            let is_thunk =
                |&site: &SiteId| bare_name(program.symbol(program.owner(site))).starts_with(THUNK);
            region.storage == Storage::Heap
                && region.field.is_none()
                && region
                    .allocated
                    .iter()
                    .all(|site| is_drivers(program, *site) && !is_thunk(site))
        })
    }

    /// The buffer whose growth changes the object of the fault.
    fn faulting_buffer(&mut self) -> Option<Leaf<'j>> {
        let size = region_of(&self.case.witness)?.size;
        // Room for one number can have the size of a buffer, whose growth may cure by accident.
        let mut roomy = self.case.program.clone();
        for leaf in self
            .leaves
            .iter()
            .filter(|leaf| leaf.parameter.contract.role == Role::Output)
        {
            if leaf.parameter.ty.data().is_some() {
                *roomy.at(leaf.place) = Argument::Bytes(Bytes {
                    data: Vec::new(),
                    padding: 1 << 16,
                });
            }
        }
        self.bench
            .fault(self.api, &roomy)
            .filter(|other| is_same(&self.case.witness, other))?;
        self.leaves.clone().into_iter().find(|leaf| {
            let Argument::Bytes(bytes) = leaf.argument else {
                return false;
            };
            let grown = Argument::Bytes(Bytes {
                padding: bytes.padding + 1,
                ..bytes.clone()
            });
            bytes.size() as u64 == size && {
                let fault = self
                    .bench
                    .fault(self.api, &self.case.program.with(leaf.place, grown));
                fault.is_none_or(|other| region_of(&other).is_none_or(|region| region.size != size))
            }
        })
    }

    fn weigh_callers_buffer(&mut self, buffer: Option<Leaf<'j>>) {
        let Some((leaf, Argument::Bytes(bytes))) = buffer.map(|leaf| (leaf, leaf.argument)) else {
            let text = format!(
                "`{}` needs no more room than the types of its arguments have",
                self.last_function()
            );
            return self.doubts.push((Precondition, text));
        };
        let (name, contract) = (&leaf.parameter.name, &leaf.parameter.contract);
        let call = &self.case.program.calls[leaf.place.call];
        let function = &self.api.functions[call.function];
        let is_write = self
            .case
            .witness
            .fault
            .as_ref()
            .is_some_and(|fault| fault.access == Access::Write);
        let is_string = contract.role == Role::String;
        let bound = match &contract.role {
            Role::Buffer(Size::Unknown) => format!("is large enough with {} bytes", bytes.size()),
            Role::Buffer(size) if leaf.place.field.is_none() => size
                .text(&function.parameters)
                .map_or("ends where it is said to".into(), |text| {
                    format!("has `{text}` elements")
                }),
            _ if is_string => "ends at its first zero byte".into(),
            _ => "has the length that stands beside it".to_owned(),
        };
        let text = format!("`{name}` of `{}` {bound}", function.name);
        if contract.source == Source::Stated {
            return;
        }
        let has_other_data = (self.leaves.iter())
            .any(|other| other.place != leaf.place && other.contents().is_some());
        let is_told = contract.source > Source::Position
            && match &contract.role {
                Role::Buffer(Size::Product { factors, .. }) if leaf.place.field.is_none() => {
                    factors
                        .iter()
                        .all(|&factor| function.parameters[factor].ty.integer().is_some())
                }
                _ => true,
            };
        let is_contract = match contract.role {
            Role::Buffer(Size::Unknown) => true,
            _ if self.no_room_suffices(&leaf, bytes) => false,
            // A helper that is called at a known character reads past an empty string, as at any other.
            Role::String if bytes.data.is_empty() && offset(&self.case.witness) > Some(0) => true,
            // Room for output is often a `char *` too.
            Role::String if is_write && (self.deciding != [leaf.place] || has_other_data) => true,
            Role::String => {
                self.fillers_that_fault(&leaf, bytes) > 0 || self.has_other_length(&leaf, bytes)
            }
            // Work in place may need room for a terminator, which the length of the input leaves out.
            _ if is_write && self.deciding.contains(&leaf.place) => true,
            _ if !is_write
                && leaf.contents().is_some()
                && self.with_letters(&[leaf.place]).is_some() =>
            {
                true
            }
            // A length that is passed by address may only be a result, and one in the place of a
            // capacity may be that of the input.
            _ if is_write && !self.deciding.is_empty() && is_told => false,
            _ if is_write => !self.is_bound_tested(&leaf, bytes),
            _ => {
                let is_led = self
                    .deciding
                    .iter()
                    .any(|&place| place == leaf.place || bytes.size() > 1);
                !is_led && !(is_told && self.is_bound_tested(&leaf, bytes))
                    || self.has_other_length(&leaf, bytes)
            }
        };
        let is_before = offset(&self.case.witness).is_some_and(|offset| offset < 0);
        let is_const = leaf.parameter.ty.data().is_none_or(|data| data.is_const);
        let is_guess = if is_string {
            !is_const
        } else {
            contract.source == Source::Position || leaf.place.field.is_some()
        };
        if is_contract || is_before && self.deciding.is_empty() {
            self.doubts.push((Precondition, text));
        } else if is_guess {
            self.doubts.push((GuessedExtent, text));
        }
    }

    /// Whether the access is so long that it could fit no buffer, as one of a negative length is.
    fn no_room_suffices(&mut self, leaf: &Leaf<'_>, bytes: &Bytes) -> bool {
        const ROOM: usize = 16 << 20;
        let is_long = self
            .case
            .witness
            .fault
            .as_ref()
            .is_some_and(|fault| fault.length > ROOM as u64);
        let roomy = Argument::Bytes(Bytes {
            padding: ROOM,
            ..bytes.clone()
        });
        is_long
            && self
                .bench
                .fault(self.api, &self.case.program.with(leaf.place, roomy))
                .is_some()
    }

    /// Whether the code refuses a buffer that is smaller still, and so means to stay within it.
    fn is_bound_tested(&mut self, leaf: &Leaf<'_>, bytes: &Bytes) -> bool {
        let size = bytes.size();
        let is_least = size == 1 && !self.deciding.is_empty();
        let mut smaller = [0, 1, size / 2, size.saturating_sub(1)]
            .into_iter()
            .filter(|&other| other < size);
        let mut is_refused = |other: usize| {
            let data = bytes.data[..other.min(bytes.data.len())].to_vec();
            let padding = other - data.len();
            self.with(leaf.place, Argument::Bytes(Bytes { data, padding }))
                .is_none()
        };
        // A test for an empty buffer alone says nothing about the size that is needed.
        smaller.any(|other| other > 0 && is_refused(other)) || is_least && is_refused(0)
    }

    /// Whether a number that is larger than the buffer is what leads past its end.
    fn has_other_length(&mut self, leaf: &Leaf<'_>, bytes: &Bytes) -> bool {
        let length = bytes.data.len() as i64;
        let beside = self
            .leaves
            .clone()
            .into_iter()
            .filter(|other| other.place.call == leaf.place.call);
        let mut larger = beside.filter(|other| {
            let is_named = naming::measure(&other.parameter.name).is_some();
            is_named && other.free_number().is_some_and(|number| number > length)
        });
        larger.any(|other| self.with(other.place, Argument::Number(length)).is_none())
    }

    /// Calls alone overflow the library's memory where they take from what is empty, which a caller
    /// must not do. To add to what is full is more often meant to work.
    fn weigh_overflow(&mut self) {
        let witness = &self.case.witness;
        let is_write = witness
            .fault
            .as_ref()
            .is_some_and(|fault| fault.access == Access::Write);
        let start = region_of(witness)
            .and_then(|region| region.field)
            .map_or(0, |(start, _)| start);
        let is_past = offset(witness).is_some_and(|offset| offset > start);
        if self.deciding.is_empty() && !(self.needs_amount && is_past) {
            let kind = if is_write && is_past {
                GuessedContract
            } else {
                Precondition
            };
            self.doubts.push((kind, self.order()));
        } else if self.is_accessor() && self.case.program.calls.len() > 1 && !self.needs_amount {
            self.doubts.push((Precondition, self.order()));
        }
    }

    fn order(&self) -> String {
        format!(
            "`{}` may be called at that point, and with those arguments",
            self.last_function()
        )
    }

    /// Whether the fault lies right in a function that gets no deciding data of its own. Such a function
    /// most often expects an object of a certain kind, or in a certain state.
    fn is_accessor(&self) -> bool {
        let program = self.bench.library.program;
        let frames = self
            .case
            .witness
            .stack
            .iter()
            .filter(|&&site| !is_drivers(program, site));
        frames.count() <= SHALLOW && !self.has_deciding_argument()
    }

    /// A call that returns nothing has only stored its data, for the next to work on.
    fn has_deciding_argument(&self) -> bool {
        let calls = &self.case.program.calls;
        self.deciding.iter().any(|place| {
            let is_stored =
                self.api.functions[calls[place.call].function].result.shape == Shape::Void;
            place.call + 1 == calls.len() || is_stored && place.call + 2 == calls.len()
        })
    }

    fn weigh_lifetime(&mut self, is_callers: bool) {
        if is_callers {
            let text = "the library may be given memory that the caller goes on to use".into();
            return self.doubts.push((Precondition, text));
        }
        let program = self.bench.library.program;
        let freed = region_of(&self.case.witness).map_or(&[][..], |region| &region.freed);
        let thunk = |&site: &SiteId| {
            bare_name(program.symbol(program.owner(site)))
                .strip_prefix(THUNK)?
                .parse::<usize>()
                .ok()
        };
        let Some(freer) = freed
            .iter()
            .find_map(thunk)
            .and_then(|index| self.api.functions.get(index))
        else {
            return;
        };
        // With no known way to end an object's life, a call that frees its parts is that way.
        let [only] = &freer.parameters[..] else {
            return;
        };
        let ends_it = |other: &&Parameter| {
            other.ty.class() == only.ty.class()
                && other.contract.role == Role::Object(Effect::Frees)
        };
        let firsts = self
            .api
            .functions
            .iter()
            .filter_map(|other| other.parameters.first());
        let is_stated = only.contract.source == Source::Stated;
        if only.ty.class().is_some()
            && firsts.filter(ends_it).count() == 0
            && !is_stated
            && self.deciding.is_empty()
        {
            let text = format!("`{}` may be used after `{}`", only.name, freer.name);
            self.doubts.push((Precondition, text));
        }
    }

    /// Null, an assertion and the like are how a library meets a caller who has left something out.
    fn weigh_other(&mut self, code: Option<Code>) {
        let is_wild = matches!(
            code,
            Some(Code::NullDereference | Code::Signal | Code::Abort)
        );
        let null = self.leaves.iter().find(|leaf| {
            let contract = &leaf.parameter.contract;
            *leaf.argument == Argument::Null && contract.nullable != Some((true, Source::Stated))
        });
        // The program is minimal, so a null that could be anything else is needed. Of those that
        // could not, one matters only if it is what the fault goes through.
        let is_to_blame = |leaf: &&Leaf<'_>| {
            leaf.parameter.contract.may_be_null() && leaf.parameter.ty.class().is_none()
                || code == Some(Code::Signal)
                || self.is_null_access()
        };
        if let Some(leaf) = null.filter(|leaf| is_wild && is_to_blame(leaf)) {
            let text = format!(
                "`{}` of `{}` may be null",
                leaf.parameter.name,
                self.function(leaf)
            );
            self.doubts.push((Precondition, text));
        }
        let is_zeroed = |leaf: &&Leaf<'_>| {
            let contract = &leaf.parameter.contract;
            let is_guessed = matches!(contract.role, Role::Object(_))
                || contract.source == Source::Behaviour && leaf.place.argument == 0;
            matches!(leaf.argument, Argument::New { .. }) && is_guessed
        };
        if let Some(leaf) = self.leaves.iter().find(is_zeroed) {
            let text = format!(
                "the caller need not set any field of `{}`",
                leaf.parameter.name
            );
            self.doubts.push((Precondition, text));
        }
        let is_assertion = code == Some(Code::Abort);
        let is_stated = self
            .leaves
            .iter()
            .any(|leaf| leaf.parameter.contract.source == Source::Stated);
        let is_led = !self.deciding.is_empty() || is_stated && self.needs_amount;
        if !is_led
            || self.is_accessor() && !is_stated
            || is_assertion && !self.has_deciding_argument()
        {
            self.doubts.push((Precondition, self.order()));
        } else if is_assertion {
            self.doubts.push((
                GuessedContract,
                "the assertion is no precondition of the call".into(),
            ));
        }
    }

    fn is_null_access(&self) -> bool {
        code_of(&self.case.witness) == Some(Code::NullDereference)
    }
}
