//! Objects of the C++ library that are input byte by byte, and so may be in no state that it allows.

use std::collections::BTreeSet;

use ucsan_explorer::{Container, has_invariants};
use ucsan_model::AssumptionKind::Invariant;
use ucsan_model::{Finding, Origin, SiteId, bare_name};
use ucsan_runtime::abi::Code;
use ucsan_seeds::view::{Form, Leaf, Target};

use super::facts::Facts;
use crate::fault::{code_of, faulting_object};
use crate::scale::Grading;

/// An object with no known type is taken for one of the library's from this size on.
const SMALLEST_OBJECT: usize = 16;

impl Facts<'_> {
    /// Lowers a finding that rests on such an object: through the `deciding` conditions, or through
    /// any that it needs if it lies in the library's own code.
    pub(super) fn grade_standard(&self, finding: &mut Finding, deciding: &[usize]) {
        let is_inside = self
            .witness
            .stack
            .first()
            .is_some_and(|&site| self.is_library(site));
        let deciding = BTreeSet::from_iter(deciding);
        let conditions = self.needed.iter().rev();
        let mut conditions = conditions.filter(|(index, _)| is_inside || deciding.contains(index));
        let read = conditions.find_map(|(&index, parts)| {
            let is_tested_inside = self.is_library(self.witness.conditions[index].site);
            parts.iter().find_map(|(&(object, _), leaf)| {
                let untyped = || self.untyped(object, leaf).filter(|_| is_tested_inside);
                self.invented(object, Some(leaf)).or_else(untyped)
            })
        });
        let accessed = || self.invented(faulting_object(self.witness)?, None);
        let unseen = || is_inside.then(|| self.overlapped().or_else(|| self.crashed_on()))?;
        if let Some(name) = read.or_else(accessed).or_else(unseen) {
            let text = format!(
                "`{name}`, which is input byte by byte, is in a state that the C++ library allows"
            );
            finding.assume(Invariant, text);
        }
    }

    /// Whether a site lies in the library's headers, or calls its native code.
    fn is_library(&self, site: SiteId) -> bool {
        let program = self.view.program;
        let callee = program.symbol(program.callee(site));
        program
            .locations(site)
            .next()
            .is_some_and(|at| at.file.contains("/c++/"))
            || program.native().contains(callee) && bare_name(callee).starts_with("std::")
    }

    /// The name of the outermost such object that holds a part of the input, or that leads to it.
    fn invented(&self, object: usize, leaf: Option<&Leaf>) -> Option<String> {
        let mut found = leaf.and_then(|leaf| leaf.invented.as_ref());
        for (_, (parent, offset)) in self.view.input.ancestry(object) {
            let pointer = self.view.leaf_at(parent, offset);
            found = pointer.and_then(|leaf| leaf.invented.as_ref()).or(found);
        }
        found.map(ToString::to_string)
    }

    /// The name of an object that no unit defines, if the part that the library reads may be its own.
    fn untyped(&self, object: usize, leaf: &Leaf) -> Option<String> {
        let root = self.view.input.root(object);
        let size = match self.view.input.objects[root].origin {
            Origin::Global { global } => self.view.program.global(global)?.size as usize,
            Origin::Result { site, .. } | Origin::Output { site, .. }
                if self.witness.stubs.contains(&site) =>
            {
                self.view.input.objects[root].bytes.len()
            }
            _ => return None,
        };
        let is_output = self.view.input.objects[root].is_output();
        let is_linked = leaf.form == Form::Pointer && (object != root || is_output);
        (self.view.objects[root].ty.is_none()
            && (is_linked || size >= SMALLEST_OBJECT && !is_output))
            .then(|| self.view.name(root))
    }

    /// The name of a pointer to such a class that leads into the middle of another of its kind.
    fn overlapped(&self) -> Option<String> {
        let is_misplaced = |&(object, leaf): &(usize, &Leaf)| {
            let Target::Shared(other, ..=-1 | 1..) = self.view.target(object, leaf.offset) else {
                return false;
            };
            let class = self.view.objects[other].ty.as_ref();
            class.is_some_and(has_invariants)
        };
        let (_, pointer) = self.view.pointers().find(is_misplaced)?;
        Some(pointer.path.to_string())
    }

    /// Native code leaves no conditions, so a signal there is put down to any such object.
    fn crashed_on(&self) -> Option<String> {
        let (program, site) = (self.view.program, *self.witness.stack.first()?);
        let callee = program.symbol(program.callee(site));
        let code = code_of(self.witness);
        let is_crash = self.region().is_none()
            && matches!(code, Some(Code::Signal | Code::NullDereference))
            && program.native().contains(callee);
        let is_invented = |&object: &usize| {
            let ty = self.view.objects[object].ty.as_ref();
            ty.is_some_and(|ty| has_invariants(ty) && Container::of(ty).is_none())
        };
        let object = (0..self.view.objects.len())
            .filter(|_| is_crash)
            .find(is_invented)?;
        Some(self.view.name(object))
    }
}
