//! Judges a fault in the library's own memory, where the order of calls may be what is wrong.

use fastrand::Rng;
use ucsan_drivers::c::api::{Parameter, Shape};
use ucsan_drivers::c::contracts::{Effect, Role, Source};
use ucsan_drivers::c::program::{Argument, Leaf};
use ucsan_drivers::c::source::driver::THUNK;
use ucsan_model::AssumptionKind::{GuessedContract, Precondition};
use ucsan_model::{SiteId, bare_name};
use ucsan_runtime::abi::Code;

use super::{Judge, is_drivers, offset};
use crate::fault::{code_of, region_of};
use crate::reproduce::Sanitizer;

/// A fault with no more frames of the library's than this is in the function that was called, or
/// in a helper of that.
const SHALLOW: usize = 2;

impl Judge<'_, '_> {
    /// Calls alone overflow the library's memory where they take from what is empty, which a caller
    /// must not do. To add to what is full is more often meant to work, but a function that overflows
    /// the first time that it gets an object was given the wrong one.
    pub(super) fn weigh_overflow(&mut self) {
        let witness = &self.case.witness;
        let start = region_of(witness)
            .and_then(|region| region.field)
            .map_or(0, |(start, _)| start);
        let is_past = offset(witness).is_some_and(|offset| offset > start);
        if self.deciding.is_empty() && !(self.needs_amount && is_past) {
            let functions = self.case.program.functions();
            let is_first_use = functions
                .split_last()
                .is_some_and(|(last, earlier)| !earlier.is_empty() && !earlier.contains(last));
            let kind = if self.is_write() && is_past && !(is_first_use && self.is_shallow()) {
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
        self.is_shallow() && !self.has_deciding_argument()
    }

    pub(super) fn is_shallow(&self) -> bool {
        let program = self.bench.library.program;
        let frames = self
            .case
            .witness
            .stack
            .iter()
            .filter(|&&site| !is_drivers(program, site));
        frames.count() <= SHALLOW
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

    pub(super) fn weigh_lifetime(&mut self, is_callers: bool) {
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
        // A function with no parameter that frees for a later call shuts the library down.
        let earlier = self.case.program.calls.iter().rev().skip(1);
        let mut earlier = earlier.map(|call| &self.api.functions[call.function].name);
        if freer.parameters.is_empty() && earlier.any(|name| *name == freer.name) {
            let text = format!("the library may be used after `{}`", freer.name);
            return self.doubts.push((Precondition, text));
        }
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
    pub(super) fn weigh_other(&mut self, code: Option<Code>) {
        self.weigh_omissions(code);
        self.weigh_order(code);
    }

    /// Blames a null that nobody has allowed, and a struct that was only zeroed.
    pub(super) fn weigh_omissions(&mut self, code: Option<Code>) {
        let is_wild = matches!(
            code,
            Some(Code::NullDereference | Code::Signal | Code::Abort)
        );
        let mut nulls = self.leaves.iter().filter(|leaf| {
            *leaf.argument == Argument::Null && !leaf.parameter.contract.is_optional()
        });
        // The program is minimal, so a null that could be anything else is needed. Of those that
        // could not, one matters only if it is what the fault goes through.
        let is_to_blame = |leaf: &&Leaf<'_>| {
            let Parameter { contract, ty, .. } = leaf.parameter;
            if ty.shape == Shape::Function {
                return Sanitizer::of(&self.case.witness).is_null_call;
            }
            contract.may_be_null() && ty.class().is_none()
                || code == Some(Code::Signal)
                || self.is_null_access()
        };
        if let Some(leaf) = nulls.find(|leaf| is_wild && is_to_blame(leaf)) {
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
    }

    /// Blames the order of the calls, unless data leads to the fault.
    fn weigh_order(&mut self, code: Option<Code>) {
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

    /// Whether it is a null access that goes away once the last call gets a value in place of a null
    /// which `ucsan.toml` allows.
    pub(super) fn needs_stated_null(&mut self) -> bool {
        let program = &self.case.program;
        let is_stated_null = |leaf: &Leaf<'_>| {
            *leaf.argument == Argument::Null
                && leaf.place.call + 1 == program.calls.len()
                && leaf.parameter.contract.nullable == Some((true, Source::Stated))
        };
        let mut nulls = self.leaves.clone().into_iter().filter(is_stated_null);
        let mut rng = Rng::with_seed(0);
        self.is_null_access()
            && nulls.any(|leaf| {
                let value = self.maker.plain_value(program, leaf.parameter, &mut rng);
                value.is_some_and(|value| {
                    value != Argument::Null && !self.persists_with(leaf.place, value)
                })
            })
    }

    fn is_null_access(&self) -> bool {
        code_of(&self.case.witness) == Some(Code::NullDereference)
    }
}
