//! What a function asks of its arguments without a test.

use ucsan_model::AssumptionKind::Precondition;
use ucsan_model::{Finding, Origin, SiteId};
use ucsan_runtime::abi::Op;
use ucsan_seeds::view::{Form, Target};

use super::facts::Beliefs;
use crate::scale::Grading;

impl Beliefs<'_> {
    /// The names of a null parameter that the path used, and of a length after it that is not zero.
    pub(super) fn null_buffer(&self) -> Option<(&str, &str)> {
        let all: Vec<_> = (0..self.witness.conditions.len()).collect();
        let used = self.view.parts_in(&self.witness.formula, &all);
        let value = |wanted: usize| {
            let objects = &self.view.input.objects;
            let origin = Origin::Parameter {
                index: wanted as u32,
            };
            let at = objects.iter().position(|object| object.origin == origin)?;
            let leaf = used.get(&(at, 0))?;
            Some((leaf.form, objects[at].number(0, leaf.size)))
        };
        let pairs = self.view.signature.as_ref()?.parameters.windows(2);
        pairs.enumerate().find_map(|(index, pair)| {
            let name = pair[1].name.to_lowercase();
            let is_length = name.contains("size") || name.contains("len");
            (is_length
                && value(index)? == (Form::Pointer, 0)
                && matches!(value(index + 1)?, (Form::Scalar, 1..)))
            .then_some((&*pair[0].name, &*pair[1].name))
        })
    }

    /// Whether an assertion is the first test of some arguments or fields, but for special values
    /// that were dealt with before it.
    pub(super) fn is_precondition(&self) -> bool {
        let Some((&last, parts)) = self.needed.last_key_value() else {
            return false;
        };
        let line = |site: SiteId| self.view.program.locations(site).next().map(|at| at.line);
        let own_line = self.witness.stack.first().and_then(|&site| line(site));
        let is_own = |index: usize| line(self.witness.conditions[index].site) == own_line;
        let sets_aside = |index: usize| {
            let formula = &self.witness.formula;
            let root = formula
                .roots
                .get(index)
                .and_then(|&at| formula.terms.get(at as usize));
            root.is_some_and(|term| term.op == Op::Ne)
        };
        let inside = self.witness.inside.as_deref();
        inside.is_some_and(|name| name.contains("assert"))
            && parts.keys().all(|&(object, _)| !self.is_data(object))
            && (self.decisive().into_iter()).all(|index| is_own(index) || sets_aside(index))
            && is_own(last)
    }

    /// The conditions but for a test that shows that the code expects the pointer to be null.
    /// A test in a function that has returned since shows no such thing of its callers.
    pub(super) fn beside_the_null_test(&self, finding: &mut Finding) -> Vec<usize> {
        let nulls = self.needed.iter().filter_map(|(&index, parts)| {
            let (&(object, offset), &leaf) =
                parts.first_key_value().filter(|_| parts.len() == 1)?;
            let is_null =
                leaf.form == Form::Pointer && self.view.target(object, offset) == Target::Null;
            (is_null && self.witness.conditions[index].taken.is_some()).then_some((index, leaf))
        });
        let nulls: Vec<_> = nulls.collect();
        let expected = nulls
            .iter()
            .rfind(|&&(index, _)| self.is_on_stack(index, usize::MAX));
        let all: Vec<_> = (0..self.witness.conditions.len()).collect();
        let mentioned = self.view.parts_in(&self.witness.formula, &all);
        let argument = mentioned.iter().find_map(|(&(object, offset), &leaf)| {
            let is_pointer =
                self.view.input.objects[object].is_parameter() && leaf.form == Form::Pointer;
            (is_pointer && self.view.target(object, offset) == Target::Null).then_some(leaf)
        });
        let null = nulls.last().map(|&(_, leaf)| leaf);
        if let (None, Some(leaf)) = (expected, null.or(argument)) {
            let text = format!(
                "`{}` can be null, which nothing on this stack expects",
                leaf.path
            );
            finding.assume(Precondition, text);
        }
        let differs = |index: &usize| {
            expected.is_none_or(|(test, _)| self.needed[index].keys().ne(self.needed[test].keys()))
        };
        self.needed.keys().copied().filter(differs).collect()
    }

    /// For a fault before the start of a buffer, why the code expects more to lie there.
    pub(super) fn inner_pointer(&self) -> Option<String> {
        let buffer = self.buffer()?;
        self.region().filter(|region| region.offset < 0)?;
        let mut needed = self.needed.values().flat_map(|parts| parts.values());
        let why = if needed.all(|leaf| leaf.form == Form::Pointer) {
            "the code always looks there".into()
        } else if self.steps_back_from(buffer) {
            "the code steps back from it by a constant".into()
        } else {
            format!("the path puts `{}` beside it", self.neighbour_of(buffer)?)
        };
        let name = self.view.handle(buffer);
        Some(format!("nothing lies before `{name}`, although {why}"))
    }

    fn steps_back_from(&self, buffer: usize) -> bool {
        let pointer = self.view.input.objects[buffer].pointer();
        let Some(((parent, _), entry)) = pointer.zip(self.entry()) else {
            return false;
        };
        let origin = &self.view.input.objects[parent].origin;
        (entry.steps_back.iter()).any(|&index| *origin == Origin::Parameter { index })
    }

    /// The name of another pointer that leads into the same object as that of a buffer.
    fn neighbour_of(&self, buffer: usize) -> Option<String> {
        let view = self.view;
        let own = view.input.objects[buffer].pointer();
        view.pointers()
            .find_map(|(object, leaf)| match view.target(object, leaf.offset) {
                Target::Shared(other, _) if own == Some((object, leaf.offset)) => {
                    (other != buffer).then(|| view.handle(other))
                }
                Target::Shared(other, _) => (other == buffer).then(|| leaf.path.to_string()),
                _ => None,
            })
    }
}
