//! Judges calls that are given the wrong variant of a tagged object, by the library's own tests.

use std::cmp::Ordering;

use itertools::Itertools;
use ucsan_drivers::c::api::{Function, FunctionIndex, Shape};
use ucsan_drivers::c::program::{Argument, Call, Id, Program};
use ucsan_model::AssumptionKind::Precondition;
use ucsan_model::naming;

use super::Judge;

/// The words of a function's name, with no widths or version numbers.
fn words(function: &Function) -> Vec<String> {
    let bare = |word: &String| word.trim_end_matches(char::is_numeric).to_owned();
    let all = naming::words(function.short_name());
    all.iter().map(bare).collect()
}

/// The words for the variant that a function such as `item_is_array` tests for.
fn tested_variant(function: &Function) -> Option<Vec<String>> {
    let is_truth = matches!(function.result.shape, Shape::Integer(_) | Shape::Choice(_));
    let mut all = words(function);
    let at = all.iter().position(|word| word == "is" || word == "isa")?;
    let variant = all.split_off(at + 1);
    (is_truth && function.parameters.len() == 1 && !variant.is_empty()).then_some(variant)
}

/// Whether a function is named for working on a variant, and not for converting to or from it.
fn is_named_for(function: &Function, variant: &[String]) -> bool {
    let all = words(function);
    let mut parts = all.split(|word| ["to", "from", "as", "is", "isa"].contains(&&**word));
    let subject = parts.next().unwrap_or_default();
    subject.windows(variant.len()).any(|own| own == variant)
}

impl Judge<'_, '_> {
    /// A function that is named for a variant, and that takes any other for it, leaves the test to its
    /// caller. Such a call matters if it changes the object, or if the fault lies right in it. No
    /// function has to work on an object that the library calls invalid.
    pub(super) fn weigh_variants(&mut self) {
        let calls = &self.case.program.calls;
        for (index, call) in calls.iter().enumerate() {
            let function = &self.api.functions[call.function];
            let is_named = |variant: &[String]| is_named_for(function, variant);
            if index + 1 < calls.len() {
                let first = call.taken().next();
                if first.is_some_and(|(at, _)| function.parameters[at].ty.is_mutable_object()) {
                    // A call that gives the object a value of its variant has taken it for no other.
                    self.weigh_tests(index, call.arguments.len() > 1, is_named);
                }
                continue;
            }
            self.weigh_tests(index, false, |variant| variant == ["valid"]);
            if self.is_shallow() {
                self.weigh_tests(index, false, is_named);
            }
        }
    }

    /// Doubts a call whose first object fails all the tests for the variants that it asks for.
    fn weigh_tests(
        &mut self,
        index: usize,
        may_assign: bool,
        asks_for: impl Fn(&[String]) -> bool,
    ) -> Option<()> {
        let (api, call) = (self.api, &self.case.program.calls[index]);
        let function = &api.functions[call.function];
        let (position, id) = call.taken().next()?;
        let class = function.parameters[position].ty.class()?;
        let applies = |test: &Function| {
            tested_variant(test).is_some_and(|variant| asks_for(&variant))
                && test.parameters[0].ty.class() == Some(class)
        };
        let tests: Vec<_> = api.functions.iter().positions(applies).collect();
        let first = &api.functions[*tests.first()?].name;
        let moments = index..=index + usize::from(may_assign);
        let mut trials = tests.into_iter().cartesian_product(moments);
        if trials.all(|(test, count)| self.is_false_after(count, test, id)) {
            let name = &function.name;
            let text = format!("`{name}` takes an object for which `{first}` is false");
            self.doubts.push((Precondition, text));
        }
        Some(())
    }

    fn is_false_after(&mut self, count: usize, test: FunctionIndex, id: Id) -> bool {
        let mut calls = self.case.program.calls[..count].to_vec();
        calls.push(Call {
            function: test,
            arguments: vec![Argument::Object(id)],
            result: None,
        });
        let answer = self.bench.ask(self.api, &Program { calls }, 0).made();
        answer.is_some_and(|answer| answer.result == Ordering::Equal)
    }
}
