//! Entering and leaving a function, and the objects of its locals.

use ucsan_model::SiteKind;

use super::frame::Scope;
use super::intrinsics::LIST_SIZE;
use super::state::Instrumenter;
use crate::hooks::{thread, width};
use crate::ir::{Map, Opcode, Value};
use crate::prepare::{self, marks};

impl Instrumenter<'_> {
    pub(super) fn prologue(&mut self, locals: &[Value]) {
        let b = self.b;
        // The entry block is still whole, so these have a fixed place in the frame.
        let frame = &self.frame;
        let mut cells = Map::default();
        for local in locals.iter().filter(|local| frame.scoped.contains(local)) {
            cells.insert(local, b.alloca(b.int(64), b.i32(1)));
        }
        let list = frame
            .starts_list
            .then(|| b.alloca(b.int(64).array(LIST_SIZE / 8), b.i32(1)));
        self.allocate_loops();
        if self.frame.has_objects {
            self.frame.locals = Some(b.load_word(thread!(b, locals)));
        }
        if self.frame.has_calls && self.options.explores() {
            self.frame.depth = Some(b.load_word(thread!(b, depth)));
        }
        self.take_arguments(list);
        for &local in locals {
            if self.frame.safe.contains(&local) {
                continue;
            }
            let site = self.variable_site(local);
            if let Some(&cell) = cells.get(&local) {
                b.store(b.i64(0), cell);
                self.frame.scopes.insert(local, Scope { site, cell });
            } else {
                let provenance = self.begin_static(site, local, b.i64(0));
                self.shadows.insert(local, self.unlabelled(provenance));
            }
        }
    }

    fn take_arguments(&mut self, list: Option<Value>) {
        let (b, parameters) = (self.b, self.function.parameters());
        let leaves: Vec<_> = parameters
            .iter()
            .map(|parameter| b.leaves(parameter.ty()))
            .collect();
        let has_shadows = leaves.iter().flatten().any(|at| self.is_shadowed(at.ty));
        if !self.options.explores() && list.is_none() && !has_shadows {
            return;
        }
        let meant = b.eq(b.load(b.pointer(), thread!(b, callee)), self.function);
        b.store(b.pointer().zero(), thread!(b, callee));
        let mut slot = 0;
        for ((index, &parameter), leaves) in (0..).zip(&parameters).zip(leaves) {
            let shadows = if let Some(ty) = self.function.parameter_type(index, "byval") {
                let source = b.argument(slot).map_or(b.i64(0), |slot| {
                    b.select(meant, b.load_word(slot.value), b.i64(0))
                });
                let site = self.variable_site(parameter);
                let arguments = [site, parameter, b.i64(b.size(ty)), source];
                self.unlabelled(b.provenance("local_copy", &arguments))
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
        let location = variable.map(|found| found.location).or(self.location);
        let name = variable.map(|found| found.name.read());
        let sites = &mut self.catalogue.sites;
        let name = name
            .filter(|name| !name.is_empty())
            .map(|name| sites.string(&name));
        sites.add(SiteKind::Variable { name }, location)
    }

    fn begin_static(&self, site: Value, local: Value, previous: Value) -> Value {
        let b = self.b;
        let size = b.i64(b.local_size(local).unwrap_or(0));
        b.provenance("local", &[site, local, size, b.i32(0), previous])
    }

    /// `alloca` or a variable-length array; preparation has made its operand a number of bytes.
    pub(super) fn dynamic_local(&mut self, local: Value) {
        let (b, size) = (self.b, local.operand(0));
        let label = self.label(size);
        if self.options.explores() {
            local.set_operand(0, b.ask("stack_room", b.int(64), &[size]));
        }
        self.keep(local);
        let site = self.variable_site(local);
        let provenance = b.provenance("local", &[site, local, size, label, b.i64(0)]);
        self.shadows.insert(local, self.unlabelled(provenance));
    }

    /// A lifetime marker.
    pub(super) fn scope(&mut self, marker: Value, begins: bool) {
        let (b, local) = (self.b, marker.operand(0));
        if begins {
            self.keep(marker);
        }
        if let Some(&Scope { site, cell }) = self.frame.scopes.get(&local) {
            let current = b.load_word(cell);
            if begins {
                b.store(self.begin_static(site, local, current), cell);
            } else if !self.options.is_tuned() || !is_before_return(marker) {
                self.tell_here("local_end", &[current]);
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
        let b = self.b;
        self.unwind(b.call_named("llvm.stacksave.p0", b.pointer(), &[]));
    }

    /// Ends the locals below a stack pointer.
    pub(super) fn unwind(&mut self, stack_pointer: Value) {
        if let Some(keep) = self.frame.locals {
            self.tell_here("unwind", &[keep, stack_pointer]);
        }
    }

    pub(super) fn leave(&mut self) {
        if let Some(keep) = self.frame.locals {
            self.tell_here("leave", &[keep]);
        }
    }

    /// For exploration: has the runtime check a scalar that the entry returns.
    fn check_result(&mut self, result: Value) {
        let (b, ty) = (self.b, result.ty());
        if !self.options.explores() || self.options.is_model || prepare::is_optimised(self.function)
        {
            return;
        }
        if !ty.has_label() {
            return self.check_members(result);
        }
        // Old C declares a procedure as returning `int`, and then never gives it a result.
        if result.is_constant()
            || (result.is_instruction() && b.is_annotated(result, marks::UNDEFINED))
        {
            return;
        }
        let shadow = self.shadow(result);
        // A small struct is loaded from memory as an integer, padding and all.
        let may_be_struct = b.i32(result.is(Opcode::LLVMLoad).into());
        let arguments = [
            shadow.label,
            b.i32(width(ty)),
            may_be_struct,
            b.bits(result, 64),
            shadow.provenance,
        ];
        self.when(self.is_entry(), |this| this.tell_here("result", &arguments));
    }

    /// The scalars of a struct that is returned in registers, any of which may be padding.
    fn check_members(&mut self, result: Value) {
        let b = self.b;
        for (leaf, shadow) in b.leaves(result.ty()).iter().zip(self.shadows(result)) {
            if leaf.ty.has_label() {
                let arguments = [shadow.label, b.i32(width(leaf.ty)), b.i64(leaf.offset)];
                self.when(self.is_entry(), |_| b.tell("result_part", &arguments));
            }
            if leaf.ty.is_pointer() {
                let address = b.bits(b.leaf(result, leaf), 64);
                let arguments = [
                    b.i32(0),
                    b.i32(width(leaf.ty)),
                    b.i32(0),
                    address,
                    shadow.provenance,
                ];
                self.when(self.is_entry(), |this| this.tell_here("result", &arguments));
            }
        }
    }

    /// `ret` or `resume`.
    pub(super) fn exit(&mut self, exit: Value) {
        let b = self.b;
        let last = b.block().instructions().pop();
        if last.is_some_and(Value::must_be_tail_call) {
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
        if let Some(result) = shadowed {
            self.check_result(result);
        }
        if shadowed.is_some() || self.must_identify_itself() {
            b.store(self.function, thread!(b, returner));
        }
        self.keep(exit);
    }
}

/// Whether the function returns on the same line as a scope ends, which ends its locals anyway.
fn is_before_return(marker: Value) -> bool {
    let line = |at: Value| {
        at.source_location()
            .map(|found| (found.line(), found.inlined_at()))
    };
    let mut rest = std::iter::successors(marker.next(), |at| at.next());
    let next = rest.find(|at| !at.calls_intrinsic("lifetime.end"));
    next.is_some_and(|next| next.is(Opcode::LLVMRet) && line(next) == line(marker))
}
