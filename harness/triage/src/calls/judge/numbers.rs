//! Judges the numbers that a fault needs, and those that earlier calls returned.

use std::cmp::Ordering;

use ucsan_drivers::c::api::{Integer, Shape};
use ucsan_drivers::c::contracts::{Effect, Failure, Role, Source};
use ucsan_drivers::c::program::{Argument, Call, Leaf, Place};
use ucsan_model::AssumptionKind::{GuessedContract, Precondition};
use ucsan_model::naming;
use ucsan_runtime::abi::Code;

use super::{Judge, offset};
use crate::fault::code_of;

/// A test that lets through this many bad numbers, or more, was not meant to let through none.
const NEAR_MISS: i64 = 21;

impl Judge<'_, '_> {
    /// A number that no test holds back is the caller's to keep in range.
    pub(super) fn weigh_numbers(&mut self, call_counts: impl Fn(usize) -> bool) {
        let leaves = self.leaves.clone().into_iter();
        for leaf in leaves.filter(|leaf| call_counts(leaf.place.call)) {
            self.weigh_sentinel(&leaf);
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

    /// The last enumerator often only counts the others.
    fn weigh_sentinel(&mut self, leaf: &Leaf<'_>) -> Option<()> {
        const COUNTING: &[&str] = &[
            "count", "max", "last", "num", "number", "end", "total", "size",
        ];
        let Shape::Choice(all) = &leaf.parameter.ty.shape else {
            return None;
        };
        let [.., (_, before), (name, last)] = &all[..] else {
            return None;
        };
        let is_named = naming::has_word(name.rsplit("::").next()?, COUNTING);
        let is_next = before.checked_add(1) == Some(*last);
        let is_counting = is_named || all.len() > 2 && self.deciding.is_empty();
        if leaf.free_number()? == *last && is_next && is_counting {
            let text = format!(
                "`{name}` is a value for `{}`, and not the number of values",
                leaf.parameter.name
            );
            self.doubts.push((Precondition, text));
        }
        Some(())
    }

    /// Whether a larger number is not refused, but leads to a fault too.
    fn is_unchecked(&mut self, leaf: &Leaf<'_>, number: i64, integer: Integer) -> bool {
        let witness = &self.case.witness;
        // Where data leads to the fault, a number is more likely flags or a limit than an amount.
        let is_amount = number != 0 && naming::measure(&leaf.parameter.name).is_some();
        // An assertion that fails from some number on states the range of that number.
        let is_asserted = number > 1 && code_of(witness) == Some(Code::Abort);
        let is_option = !self.deciding.is_empty() && !is_amount && !is_asserted;
        // A round number may be harmless only because it is cut to a byte, and a near one would keep
        // the flags that are needed.
        let near =
            (number >= 0 && self.deciding.is_empty()).then(|| number.saturating_add(NEAR_MISS));
        let mut larger = [1 << 20, 1 << 30].into_iter().chain(near);
        larger.any(|large: i64| {
            let fault = self.with(
                leaf.place,
                Argument::Number(large.min(integer.largest() - 1)),
            );
            fault.is_some_and(|other| {
                let is_there = other.stack.first() == witness.stack.first();
                let has_moved = offset(&other) != offset(witness);
                // The program is minimal, so the fault does not need a number that is zero.
                match number {
                    0 | 1 if is_option => false,
                    0 => is_there && has_moved,
                    _ => !is_option || !is_there || has_moved,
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

    /// After a failure a caller may free the object, and need not be able to do more.
    pub(super) fn weigh_failed_calls(&mut self) {
        let (api, program) = (self.api, &self.case.program);
        let frees = |call: &Call| {
            let first = api.functions[call.function].parameters.first();
            first.is_some_and(|first| first.contract.role == Role::Object(Effect::Frees))
        };
        let last_use = program.calls.iter().rposition(|call| !frees(call));
        for (index, call) in program.calls[..last_use.unwrap_or(0)].iter().enumerate() {
            let function = &api.functions[call.function];
            let is_signed = match function.result.shape {
                // An error code in a `size_t` is a negative number too.
                Shape::Integer(integer) => integer.is_signed || integer.bytes == 8,
                ref shape => matches!(shape, Shape::Choice(_)),
            };
            let fails_by_zero = match function.failure {
                Some((failure, _)) => failure == Failure::NotPositive,
                None => api.fails_by_zero(),
            };
            let answer = self.bench.ask_after(api, program, index + 1, 0);
            let result = match answer.filter(|_| is_signed).map(|answer| answer.result) {
                Some(Ordering::Less) => "a negative number",
                Some(Ordering::Equal) if fails_by_zero => "zero",
                Some(Ordering::Greater)
                    if matches!(function.failure, Some((Failure::Nonzero, _))) =>
                {
                    "an error code"
                }
                _ => continue,
            };
            let name = &function.name;
            let text = format!("a caller may go on after `{name}` has returned {result}");
            self.doubts.push((Precondition, text));
        }
    }
}
