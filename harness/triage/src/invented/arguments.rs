//! What a function asks of its arguments without a test.

use ucsan_model::AssumptionKind::Precondition;
use ucsan_model::{Finding, Origin, Shape};
use ucsan_runtime::abi::{Code, mask};
use ucsan_seeds::view::{Form, Target};

use super::facts::Facts;
use crate::fault::code_of;
use crate::scale::Grading;

impl Facts<'_> {
    pub(super) fn grade_arguments(&self, finding: &mut Finding, deciding: &[usize]) {
        let code = code_of(self.witness);
        let is_wild = matches!(code, Some(Code::NullDereference | Code::Signal));
        if is_wild && let Some((pointer, length)) = self.null_buffer() {
            let text = format!("`{pointer}` can be null although `{length}` is not 0");
            finding.assume(Precondition, text);
        }
        if is_wild && self.is_variadic() {
            let text =
                "a caller passes no valid pointer for `...`, whatever the other arguments ask for";
            finding.assume(Precondition, text);
        }
        if code == Some(Code::Abort) && self.is_precondition() {
            finding.assume(
                Precondition,
                "a caller breaks what the assertion requires of it",
            );
        }
        if let Some(name) = self.stray_enum(deciding) {
            finding.assume(
                Precondition,
                format!("`{name}` can be none of its enum's values"),
            );
        }
        let is_before = self
            .buffer()
            .filter(|_| self.region().is_some_and(|region| region.offset < 0));
        let mut needed = self.needed.values().flat_map(|parts| parts.values());
        if let Some(buffer) = is_before.filter(|_| needed.all(|leaf| leaf.form == Form::Pointer)) {
            let name = self.view.handle(buffer);
            let text = format!(
                "nothing lies before `{name}`, although the code looks there whatever the input"
            );
            finding.assume(Precondition, text);
        }
    }

    /// Whether the entry takes `...`, or a `va_list` that stands for it.
    fn is_variadic(&self) -> bool {
        let mut parameters = self.view.signature.iter().flat_map(|own| &own.parameters);
        self.entry().is_some_and(|entry| entry.variadic)
            || parameters.any(|own| own.ty.name().contains("va_list"))
    }

    /// The names of a null parameter that the path used, and of a length after it that is not zero.
    fn null_buffer(&self) -> Option<(&str, &str)> {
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

    /// Whether an assertion fails on nothing but numbers and pointers, which its caller chooses.
    fn is_precondition(&self) -> bool {
        let inside = self.witness.inside.as_deref();
        let decisive = self.decisive();
        let mut read = decisive.iter().flat_map(|index| self.needed[index].keys());
        let is_argument = |&(object, _): &(usize, i64)| {
            let root = &self.view.input.objects[self.view.input.root(object)];
            root.is_parameter() && !self.is_data(object)
        };
        // Code that has tested the same values before has meant to deal with them.
        let is_first_test =
            decisive.iter().all(|&index| self.is_on_stack(index)) && decisive.len() <= 2;
        inside.is_some_and(|name| name.contains("assert"))
            && !decisive.is_empty()
            && is_first_test
            && read.all(is_argument)
    }

    /// The name of a parameter that the `deciding` conditions read, and that is none of its enum's values.
    fn stray_enum(&self, deciding: &[usize]) -> Option<&str> {
        let parameters = &self.view.signature.as_ref()?.parameters;
        let mut read = deciding.iter().flat_map(|index| &self.needed[index]);
        read.find_map(|(&(object, offset), leaf)| {
            let own = &self.view.input.objects[object];
            let Origin::Parameter { index } = own.origin else {
                return None;
            };
            let parameter = parameters.get(index as usize)?;
            let Shape::Enum { enumerators, .. } = parameter.ty.shape() else {
                return None;
            };
            let bits = 8 * leaf.size.min(8) as u32;
            let is_it = |value: i128| value as u128 & mask(bits) == own.number(offset, leaf.size);
            (!enumerators.iter().any(|&(_, value)| is_it(value))).then_some(&*parameter.name)
        })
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
        let expected = nulls.iter().rfind(|&&(index, _)| self.is_on_stack(index));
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
}
