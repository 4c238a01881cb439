//! Entering and leaving a function, and the objects of its locals.

use ucsan_model::SiteKind;

use super::intrinsics::LIST_SIZE;
use super::{Instrumenter, Shadow};
use crate::hooks::thread;
use crate::ir::{Location, Map, Module, Opcode, Set, Value};
use crate::options::Options;
use crate::prepare;
use crate::unit::Catalogue;

pub struct Frame {
    names: Map<Value, (String, Location)>,
    /// The locals that need no object.
    safe: Set<Value>,
    /// The others, if they have lifetime markers.
    scoped: Set<Value>,
    /// For each of those, its site and where its current provenance is kept.
    scopes: Map<Value, (Value, Value)>,
    /// Whether anything but a direct call in this unit can reach the function.
    pub is_exposed: bool,
    has_objects: bool,
    has_calls: bool,
    starts_list: bool,
    /// What `ucsan_thread.locals` and `ucsan_thread.depth` were on entry, if that is needed.
    locals: Option<Value>,
    depth: Option<Value>,
    zero: Value,
}

impl Frame {
    pub fn new(
        module: Module,
        function: Value,
        instructions: &[Value],
        is_exposed: bool,
        options: &Options,
    ) -> Self {
        let is_safe = |local: &Value| {
            !options.has_labels() && local.is_static_local() && prepare::is_safe(module, *local)
        };
        let safe: Set<_> = instructions.iter().copied().filter(is_safe).collect();
        let intrinsics: Vec<_> = instructions
            .iter()
            .filter_map(|&at| Some((at.intrinsic()?, at)))
            .collect();
        let starts = intrinsics
            .iter()
            .filter(|(name, _)| name == "lifetime.start")
            .map(|(_, call)| call.operand(0));
        // Where control comes back past other frames, their locals are ended.
        let needs_count = |at: &Value| {
            at.is(Opcode::LLVMAlloca) && !safe.contains(at)
                || at.is(Opcode::LLVMLandingPad)
                || at.is_call() && at.has_attribute("returns_twice")
        };
        let has_copies = (0..function.parameters().len() as u32)
            .any(|index| function.parameter_has(index, "byval"));
        Self {
            names: Catalogue::locals(function),
            scoped: starts
                .filter(|local| local.is_static_local() && !safe.contains(local))
                .collect(),
            scopes: Map::default(),
            is_exposed,
            has_objects: has_copies || instructions.iter().any(needs_count),
            has_calls: instructions
                .iter()
                .any(|at| at.is_call() && !at.callee().is_intrinsic()),
            starts_list: intrinsics.iter().any(|(name, _)| name == "va_start"),
            locals: None,
            depth: None,
            zero: function.ty().zero(),
            safe,
        }
    }

    pub fn is_scoped(&self, local: Value) -> bool {
        self.scoped.contains(&local)
    }

    pub fn provenance_cell(&self, local: Value) -> Option<Value> {
        self.scopes.get(&local).map(|scope| scope.1)
    }

    /// In a function that makes calls.
    pub fn depth(&self) -> Value {
        self.depth.unwrap_or(self.zero)
    }
}

impl Instrumenter<'_> {
    pub(super) fn prologue(&mut self, locals: &[Value]) {
        let b = self.b;
        // The entry block is still whole, so these have a fixed place in the frame.
        let cells: Vec<_> = locals
            .iter()
            .map(|&local| {
                self.frame
                    .is_scoped(local)
                    .then(|| b.alloca(b.int(64), b.i32(1)))
            })
            .collect();
        let list = self
            .frame
            .starts_list
            .then(|| b.alloca(b.int(64).array(LIST_SIZE / 8), b.i32(1)));
        self.allocate_loops();
        self.frame.locals = self
            .frame
            .has_objects
            .then(|| b.load(b.int(64), thread!(b, locals)));
        self.frame.depth = (self.frame.has_calls && self.options.explores())
            .then(|| b.load(b.int(64), thread!(b, depth)));
        self.take_arguments(list);
        for (&local, cell) in locals.iter().zip(cells) {
            if self.frame.safe.contains(&local) {
                continue;
            }
            let site = self.variable_site(local);
            match cell {
                Some(cell) => {
                    b.store(b.i64(0), cell);
                    self.frame.scopes.insert(local, (site, cell));
                }
                None => {
                    let provenance = self.begin_static(site, local, b.i64(0));
                    self.shadows.insert(
                        local,
                        vec![Shadow {
                            provenance,
                            ..self.no_shadow()
                        }],
                    );
                }
            }
        }
    }

    fn take_arguments(&mut self, list: Option<Value>) {
        let (b, parameters) = (self.b, self.function.parameters());
        let leaves: Vec<_> = parameters
            .iter()
            .map(|parameter| b.leaves(parameter.ty()))
            .collect();
        if !self.options.explores()
            && list.is_none()
            && !leaves
                .iter()
                .flatten()
                .any(|leaf| self.is_shadowed(leaf.ty))
        {
            return;
        }
        let meant = b.eq(b.load(b.pointer(), thread!(b, callee)), self.function);
        b.store(b.pointer().zero(), thread!(b, callee));
        let mut slot = 0;
        for ((index, &parameter), leaves) in (0..).zip(&parameters).zip(leaves) {
            let shadows = if let Some(ty) = self.function.parameter_type(index, "byval") {
                let source = b.argument(slot).map_or(b.i64(0), |slot| {
                    b.select(meant, b.load(b.int(64), slot.value), b.i64(0))
                });
                let arguments = [
                    self.variable_site(parameter),
                    parameter,
                    b.i64(b.size(ty)),
                    source,
                ];
                vec![Shadow {
                    provenance: b.ask("local_copy", b.int(64), &arguments),
                    ..self.no_shadow()
                }]
            } else {
                (slot..)
                    .zip(&leaves)
                    .map(|(slot, leaf)| self.read_slot(b.argument(slot), leaf.ty, meant))
                    .collect()
            };
            self.shadows.insert(parameter, shadows);
            slot += leaves.len();
        }
        if let Some(list) = list {
            // Now, since the next call overwrites the slots.
            b.call_named("llvm.va_start.p0", b.void(), &[list]);
            b.tell("variadic", &[list, b.i32(slot as u32), b.bits(meant, 32)]);
        }
    }

    fn variable_site(&mut self, local: Value) -> Value {
        let variable = self.frame.names.get(&local);
        let name = variable
            .filter(|variable| !variable.0.is_empty())
            .map(|variable| self.catalogue.sites.string(&variable.0));
        self.catalogue.sites.add(
            SiteKind::Variable { name },
            variable.map(|variable| variable.1).or(self.location),
        )
    }

    fn begin_static(&self, site: Value, local: Value, previous: Value) -> Value {
        let b = self.b;
        b.ask(
            "local",
            b.int(64),
            &[
                site,
                local,
                b.i64(b.local_size(local).unwrap_or(0)),
                b.i32(0),
                previous,
            ],
        )
    }

    /// `alloca` or a variable-length array; preparation has made its operand a number of bytes.
    pub(super) fn dynamic_local(&mut self, local: Value) {
        let (b, size) = (self.b, local.operand(0));
        let label = self.label(size);
        self.keep(local);
        let provenance = b.ask(
            "local",
            b.int(64),
            &[self.variable_site(local), local, size, label, b.i64(0)],
        );
        self.shadows.insert(
            local,
            vec![Shadow {
                provenance,
                ..self.no_shadow()
            }],
        );
    }

    /// A lifetime marker.
    pub(super) fn scope(&mut self, marker: Value, begins: bool) {
        let (b, local) = (self.b, marker.operand(0));
        if begins {
            self.keep(marker);
        }
        if let Some(&(site, cell)) = self.frame.scopes.get(&local) {
            let current = b.load(b.int(64), cell);
            if begins {
                b.store(self.begin_static(site, local, current), cell);
            } else {
                b.tell("local_end", &[self.site(SiteKind::Other), current]);
            }
        }
        if !begins {
            self.keep(marker);
        }
    }

    pub(super) fn restore_depth(&self) {
        if let Some(depth) = self.frame.depth {
            self.b.store(depth, thread!(self.b, depth));
        }
    }

    /// Where an exception or a `longjmp` arrives.
    pub(super) fn resume_frame(&mut self) {
        self.restore_depth();
        self.unwind(
            self.b
                .call_named("llvm.stacksave.p0", self.b.pointer(), &[]),
        );
    }

    /// Ends the locals below a stack pointer.
    pub(super) fn unwind(&mut self, stack_pointer: Value) {
        if let Some(keep) = self.frame.locals {
            self.b
                .tell("unwind", &[self.site(SiteKind::Other), keep, stack_pointer]);
        }
    }

    pub(super) fn leave(&mut self) {
        if let Some(keep) = self.frame.locals {
            self.b.tell("leave", &[self.site(SiteKind::Other), keep]);
        }
    }

    /// `ret` or `resume`.
    pub(super) fn exit(&mut self, exit: Value) {
        let b = self.b;
        if b.block()
            .instructions()
            .last()
            .is_some_and(|last| last.must_be_tail_call())
        {
            return self.keep(exit);
        }
        self.leave();
        let result = exit.operands().next().filter(|_| exit.is(Opcode::LLVMRet));
        let leaves = result.map_or(Vec::new(), |result| b.leaves(result.ty()));
        let shadowed = result.filter(|_| leaves.iter().any(|leaf| self.is_shadowed(leaf.ty)));
        if let Some(result) = shadowed {
            let slots = (0..).map_while(|index| b.result(index));
            for ((leaf, shadow), slot) in leaves.iter().zip(self.shadows(result)).zip(slots) {
                self.write_slot(&slot, leaf.ty, shadow);
            }
        }
        if shadowed.is_some() || self.must_identify_itself() {
            b.store(self.function, thread!(b, returner));
        }
        self.keep(exit);
    }
}
