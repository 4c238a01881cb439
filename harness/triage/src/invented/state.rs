//! The state that a library keeps for itself, which no caller chooses.

use ucsan_model::AssumptionKind::{Invariant, Precondition};
use ucsan_model::{Extent, Finding, FunctionId, Origin, Shape, Symbol};
use ucsan_runtime::abi::Code;
use ucsan_seeds::view::{Form, Leaf, Target};

use super::facts::Facts;
use crate::causes;
use crate::fault::{code_of, faulting_object};
use crate::scale::Grading;

impl Facts<'_> {
    /// Lowers a finding if the `deciding` conditions read such state.
    pub(super) fn grade_state(&self, finding: &mut Finding, deciding: &[usize]) {
        let parts = || deciding.iter().rev().flat_map(|index| &self.needed[index]);
        let buffer = self.buffer().map(|object| (object, 0));
        let places = || parts().map(|(&place, _)| place).chain(buffer);
        if let Some(object) = places().find_map(|place| self.cast_handle(place)) {
            let name = self.view.handle(object);
            let text = format!("a caller can set what lies past the declared type of `{name}`");
            finding.assume(Invariant, text);
        } else if let Some(object) = places().find_map(|(object, _)| self.opaque_handle(object)) {
            let name = self.view.handle(object);
            let text = format!("a caller can set what lies behind `{name}`, whose type is hidden");
            finding.assume(Invariant, text);
        }
        if let Some(object) = self.overrun_struct() {
            let name = self.view.handle(object);
            let text = format!("`{name}` is not the first member of something larger");
            finding.assume(Invariant, text);
        }
        if let Some(leaf) = self.guessed_target() {
            let text = format!(
                "`{}` can point to a function that only has its type",
                leaf.path
            );
            finding.assume(Invariant, text);
        }
        if let Some(name) = parts().find_map(|(&(object, _), _)| self.unset_global(object)) {
            let text =
                format!("nothing has set the global `{name}` yet, although other functions use it");
            finding.assume(Precondition, text);
        }
    }

    /// The lazy struct whose end the fault breaks.
    fn overrun_struct(&self) -> Option<usize> {
        let object = faulting_object(self.witness)?;
        let is_overrun =
            code_of(self.witness) == Some(Code::OutOfBounds) && self.region()?.field.is_none();
        let is_lazy = self.view.input.objects[object].extent() == Some(Extent::Lazy);
        (is_overrun && is_lazy && self.view.objects[object].is_record()).then_some(object)
    }

    /// An input function pointer to which the search gave one of the program's functions.
    fn guessed_target(&self) -> Option<&Leaf> {
        let (program, objects) = (self.view.program, &self.view.input.objects);
        let calls = (self.needed.iter())
            .filter(|&(&index, _)| causes::chooses_callee(program, self.witness, index));
        let mut parts = calls.flat_map(|(_, parts)| parts);
        let (_, leaf) = parts.find(|&(&(object, _), leaf)| {
            // An argument that a stub is given has its object held at the same site.
            matches!(self.view.target(object, leaf.offset), Target::Unused(_))
                && leaf.form == Form::Pointer
                && !objects[object].is_initialiser(program)
        })?;
        Some(leaf)
    }

    /// The object at or above this one that lies behind a `void *` or a pointer to an undefined
    /// struct, with no length. Data comes with a length or is `const`, so this is a handle.
    fn opaque_handle(&self, object: usize) -> Option<usize> {
        for (object, (parent, offset)) in self.view.input.ancestry(object) {
            if let Some(to) = self.view.leaf_at(parent, offset).and_then(Leaf::pointee)
                && self.view.input.objects[object].extent() == Some(Extent::Lazy)
                && match to.shape() {
                    Shape::Void => !to.is_const(),
                    Shape::Record { .. } => to.size().is_none(),
                    _ => false,
                }
            {
                return Some(object);
            }
        }
        None
    }

    /// The struct past whose end a place lies or is reached. That is how a handle looks which the
    /// library casts to a larger type of its own.
    fn cast_handle(&self, (object, mut offset): (usize, i64)) -> Option<usize> {
        for (object, (_, at)) in self.view.input.ancestry(object) {
            let typed = &self.view.objects[object];
            let size = typed.ty.as_ref().and_then(|ty| ty.size());
            let is_lazy = self.view.input.objects[object].extent() == Some(Extent::Lazy);
            if is_lazy && typed.is_record() && size.is_some_and(|size| offset >= size as i64) {
                return Some(object);
            }
            offset = at;
        }
        None
    }

    /// The name of a global that has its initial value, if a function that is not running may set it.
    fn unset_global(&self, object: usize) -> Option<String> {
        let (program, own) = (self.view.program, &self.view.input.objects[object]);
        let Origin::Global { global } = own.origin else {
            return None;
        };
        let found = program
            .global(global)
            .filter(|_| own.is_initialiser(program))?;
        let units = program
            .units()
            .iter()
            .filter(|unit| !found.local || unit.id == global.unit());
        let mut names = units
            .flat_map(|unit| &unit.globals)
            .filter(|other| other.symbol == found.symbol);
        // An exported one that starts as zero may be there for the caller to set.
        let is_set_up = found.local || own.initialiser(program).iter().any(|&byte| byte != 0);
        if is_set_up && names.all(|name| name.only_read) {
            return None;
        }
        let running: Vec<_> = (self.witness.stack.iter())
            .filter_map(|&site| program.owner(site))
            .collect();
        let calls = program.call_graph();
        let owner = calls.owner(&found.symbol).filter(|_| !found.local);
        let is_the_global = |symbol: Symbol| {
            let named = symbol.global().and_then(|id| program.global(id));
            named.is_some_and(|named| named.symbol == found.symbol)
        };
        let names = calls.reaching([Symbol::Global(owner.unwrap_or(global))], is_the_global);
        let mut users = names
            .flat_map(|name| calls.users(name))
            .filter_map(Symbol::function);
        let is_users = |id: FunctionId| program.unit(id.unit()).is_some_and(|unit| !unit.is_model);
        let is_shared = users.any(|id| is_users(id) && !running.contains(&id));
        is_shared.then(|| self.view.name(object))
    }
}
