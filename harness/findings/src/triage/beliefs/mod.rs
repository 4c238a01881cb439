//! Finds what the code takes for granted where a fault breaks just that: an invariant of its own
//! fields, an assertion about its arguments, or a pointer that is never null.

mod evidence;
mod preconditions;
mod standard;
mod state;

use std::collections::{BTreeMap, BTreeSet};

use ucsan_explorer::{Extent, Origin, Region, Storage, Witness};
use ucsan_model::{Body, Language, Shape, SiteId};
use ucsan_runtime::abi::Code;

use crate::AssumptionKind::Precondition;
use crate::view::{Leaf, View};
use crate::{Finding, Library, source};

/// Parts of the input, by object and offset.
type Parts<'a> = BTreeMap<(usize, i64), &'a Leaf>;

pub(super) struct Beliefs<'a> {
    view: &'a View<'a>,
    witness: &'a Witness,
    /// The conditions that the fault needs, with what each reads.
    needed: BTreeMap<usize, Parts<'a>>,
}

impl<'a> Beliefs<'a> {
    pub fn new(view: &'a View<'a>, witness: &'a Witness, needed: &[usize]) -> Self {
        let parts = |&index: &usize| (index, view.parts_in(&witness.formula, &[index]));
        Self {
            view,
            witness,
            needed: needed.iter().map(parts).collect(),
        }
    }

    /// The last condition, and those that share input with it, directly or through others.
    pub fn decisive(&self) -> Vec<usize> {
        let Some((&last, parts)) = self.needed.last_key_value() else {
            return Vec::new();
        };
        let mut reached: BTreeSet<_> = parts.keys().copied().collect();
        // What a buffer's pointer is compared with says how far the code takes it to reach.
        reached.extend(self.buffer().and_then(|buffer| self.pointer_to(buffer)));
        let mut found = BTreeSet::from([last]);
        loop {
            let before = found.len();
            for (&index, parts) in self.needed.iter().rev() {
                if parts.keys().any(|part| reached.contains(part)) && found.insert(index) {
                    reached.extend(parts.keys().copied());
                }
            }
            if found.len() == before {
                return found.into_iter().collect();
            }
        }
    }

    pub fn grade(&self, finding: &mut Finding, library: &Library) {
        let outermost = self.witness.stack.last();
        let unit = outermost.and_then(|site| self.view.program.unit(site.unit()));
        if unit.is_some_and(|unit| unit.language == Language::Rust) {
            return;
        }
        let code = super::code_of(self.witness);
        let is_wild = matches!(code, Some(Code::NullDereference | Code::Signal));
        if is_wild && let Some((pointer, length)) = self.null_buffer() {
            let text = format!("`{pointer}` can be null although `{length}` is not 0");
            finding.assume(Precondition, text);
        }
        if is_wild && self.entry().is_some_and(|entry| entry.variadic) {
            let text = "a caller passes nothing for `...`, whatever the other arguments ask for";
            finding.assume(Precondition, text);
        }
        let mut deciding: Vec<usize> = self.needed.keys().copied().collect();
        match code {
            Some(Code::Abort) if self.is_precondition() => {
                finding.assume(
                    Precondition,
                    "a caller breaks what the assertion requires of it",
                );
            }
            Some(Code::NullDereference) => deciding = self.beside_the_null_test(finding),
            Some(Code::OutOfBounds) if self.is_near_miss() || self.is_wrapped_size() => {
                finding.evident = true;
                return self.grade_standard(finding, &self.decisive());
            }
            Some(Code::OutOfBounds | Code::DivisionByZero | Code::DivisionOverflow) => {
                deciding = self.decisive();
            }
            _ => {}
        }
        finding.evident =
            self.is_led_by_data() || self.region().is_some_and(|region| !region.freed.is_empty());
        if let Some(text) = self.inner_pointer() {
            finding.assume(Precondition, text);
        }
        self.grade_state(finding, &deciding, library);
        self.grade_standard(finding, &deciding);
    }

    fn entry(&self) -> Option<&'a Body> {
        let program = self.view.program;
        let entry = source::owner(program, *self.witness.stack.last()?)?;
        program.function(entry)?.body.as_ref()
    }

    fn region(&self) -> Option<&'a Region> {
        self.witness.fault.as_ref()?.region.as_ref()
    }

    /// The buffer or string in which the fault lies.
    fn buffer(&self) -> Option<usize> {
        match self.region()?.storage {
            Storage::Input(object) if object < self.view.objects.len() && self.is_data(object) => {
                Some(object)
            }
            _ => None,
        }
    }

    /// The part of the input that an object was made for.
    fn pointer_to(&self, object: usize) -> Option<(usize, i64)> {
        match self.view.input.objects[object].origin {
            Origin::Pointee { parent, offset, .. } => Some((parent, offset.into())),
            _ => None,
        }
    }

    /// Whether an object is a buffer of plain values, or a string.
    fn is_data(&self, object: usize) -> bool {
        let shape = self.view.objects[object].ty.as_ref().map(|ty| ty.shape());
        !matches!(shape, Some(Shape::Record { .. }))
            && matches!(
                self.view.input.objects[object].origin,
                Origin::Pointee {
                    extent: Extent::Counted { .. } | Extent::String { .. },
                    ..
                }
            )
    }

    fn is_on_stack(&self, index: usize, frames: usize) -> bool {
        let owner = |&site: &SiteId| source::owner(self.view.program, site);
        let test = self.witness.conditions[index];
        let mut stack = self.witness.stack.iter().take(frames);
        test.taken.is_some() && stack.any(|site| owner(site) == owner(&test.site))
    }
}
