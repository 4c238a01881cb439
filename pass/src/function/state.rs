//! What the instrumenter knows while it works on one function.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use ucsan_model::SiteKind;
use ucsan_runtime::abi::Op;

use super::flow::Flow;
use super::frame::Frame;
use super::implied::Use;
use super::loops::Loops;
use crate::hooks::Hooks;
use crate::ir::{Location, Map, Numbered, Set, Value};
use crate::options::Options;
use crate::unit::Catalogue;

/// Of one scalar. Either is the constant zero where it cannot be anything else.
#[derive(Clone, Copy)]
pub struct Shadow {
    pub label: Value,
    pub provenance: Value,
}

/// How an instruction's label follows from its operands'.
#[derive(Clone, Copy)]
pub enum Rule {
    /// It is the label of this value.
    Same(Value),
    Unary(Op, Value),
    Binary(Op, Value, Value),
    Select,
    Index,
}

#[derive(Default)]
pub struct Group {
    pub members: IndexMap<Value, Rule, FxBuildHasher>,
    /// If all of these labels are zero, each member has the label that is recorded for it.
    pub inputs: Numbered<Value>,
}

pub struct Instrumenter<'a> {
    pub b: Hooks,
    pub catalogue: &'a mut Catalogue,
    pub options: &'a Options,
    pub function: Value,
    pub flow: Flow,
    /// One for each scalar of a value. A value that is missing has none that could be set.
    pub shadows: Map<Value, Vec<Shadow>>,
    /// Instructions whose labels are still to be computed.
    pub pending: Group,
    pub phis: Vec<Value>,
    /// With the checkers alone: for a pointer that is only accessed, the mark of the field that it is in.
    pub confined: Map<Value, Value>,
    /// With the checkers alone: the accesses that need no check of their object.
    pub implied: Set<Use>,
    /// The instruction that is being instrumented.
    pub current: Value,
    /// Marks and intrinsics that hooks have replaced. They are erased last, so that no new
    /// instruction takes the address, and with it the shadows, of an old one.
    pub spent: Vec<Value>,
    /// Whether the unit defines a global `operator new` or `operator delete`.
    pub has_own_allocator: bool,
    /// As [`crate::prepare::checks_undefined`] says of the function.
    pub checks_undefined: bool,
    pub frame: Frame,
    pub loops: Loops,
    /// The function's coverage bytes, and how many of them its decisions have taken so far.
    pub coverage: Value,
    pub coverage_used: u64,
    /// Of the current instruction, or else of the last one that has a line.
    pub location: Option<Location>,
}

impl Instrumenter<'_> {
    /// Appends one of the program's own instructions.
    pub fn keep(&self, instruction: Value) {
        instruction.append_to(self.b.block());
    }

    pub fn site(&mut self, kind: SiteKind) -> Value {
        self.catalogue.sites.add(kind, self.location)
    }

    /// Calls a hook whose first argument is a new site for the current place.
    pub fn tell_here(&mut self, hook: &str, arguments: &[Value]) {
        let site = self.site(SiteKind::Other);
        self.b.tell(hook, &[&[site], arguments].concat());
    }

    /// Builds a side path that is taken if `condition` holds, unless it never does.
    pub fn when(&mut self, condition: Value, build: impl FnOnce(&mut Self)) {
        if !condition.is_zero() {
            let detour = self.b.detour(condition);
            build(self);
            detour.join();
        }
    }

    /// `usual`, unless `condition` holds; then what `build` gives on a side path.
    pub fn unless(
        &mut self,
        condition: Value,
        usual: Value,
        build: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        if condition.is_zero() {
            return usual;
        }
        let detour = self.b.detour(condition);
        let side = build(self);
        detour.join().merge(usual, side)
    }
}
