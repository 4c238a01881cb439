//! Calls, and the shadows that pass through `ucsan_thread` with them.

use ucsan_model::SiteKind;
use ucsan_runtime::abi::layout::NULL_LIMIT;
use ucsan_runtime::abi::{Access, Class, Scalar};

use super::allocators::Operator;
use super::state::{Instrumenter, Shadow};
use crate::hooks::{Slot, thread};
use crate::ir::{Kind, Leaf, Module, Type, Value};
use crate::prepare::marks;

impl Instrumenter<'_> {
    pub(super) fn call(&mut self, call: Value) {
        let callee = call.callee();
        if let Some(name) = call.intrinsic() {
            return self.intrinsic(&name, call);
        }
        match callee.name().as_str() {
            _ if callee.is_assembly() => self.native(call),
            _ if !callee.is_function() => self.ordinary_call(call),
            marks::NARROW => self.narrow(call),
            marks::WIDEN => self.widen(call),
            marks::RETURN => {
                let (b, site) = (self.b, self.site(SiteKind::Other));
                let before = b.load_word(thread!(b, site));
                b.store(b.select(self.is_entry(), site, before), thread!(b, site));
                self.keep(call);
                self.spent.push(call);
            }
            marks::CONVERTED => {
                let (b, fits) = (self.b, call.operand(0));
                let (site, label) = (self.site(SiteKind::Access), self.label(fits));
                self.when(b.or(b.is_set(label), b.not(fits)), |_| {
                    b.tell("converted", &[site, label, b.bits(fits, 32)]);
                });
                self.keep(call);
                self.spent.push(call);
            }
            marks::CLASS => {
                let [object, name, is_cast] = [0, 1, 2].map(|index| call.operand(index));
                let (site, provenance) = (self.site(SiteKind::Access), self.provenance(object));
                self.b
                    .tell("class", &[site, object, provenance, name, is_cast]);
                self.keep(call);
                self.spent.push(call);
            }
            marks::ENUM => {
                let (b, value, most) = (self.b, call.operand(0), call.operand(1));
                let label = self.label(value);
                self.when(b.or(b.is_set(label), b.ult(most, value)), |this| {
                    this.tell_here("enum", &[label, value, most])
                });
                self.keep(call);
                self.spent.push(call);
            }
            marks::DESTROYED => {
                let (object, size) = (call.operand(0), call.operand(1));
                let provenance = self.provenance(object);
                self.b.tell("destroyed", &[object, provenance, size]);
                self.keep(call);
                self.spent.push(call);
            }
            marks::SKIPPED => {
                self.unchecked("an instruction that cannot run here");
                self.keep(call);
                self.spent.push(call);
            }
            marks::DROPPED => {
                // Any label says that precision was lost.
                self.lose(vec![self.b.i32(1)], || {
                    "assembly in a file where some does not assemble".into()
                });
                self.keep(call);
                self.spent.push(call);
            }
            _ => self.ordinary_call(call),
        }
    }

    fn ordinary_call(&mut self, call: Value) {
        let (b, callee) = (self.b, call.callee());
        let returns_twice = call.has_attribute("returns_twice");
        let steered = self.watch_decisions(call);
        let passes_shadows = self.pass_arguments(call);
        let index = self.catalogue.function_index(callee);
        let site = self.site(SiteKind::Call { callee: index });
        let operator = Operator::of(callee);
        if let Some(operator) = operator {
            self.before_operator(call, operator, site);
        }
        let mut target = callee;
        let may_be_native =
            !self.options.explores() && (!callee.is_function() || callee.is_declaration());
        if self.options.explores() {
            let depth = self.frame.depth.unwrap_or(b.i64(0));
            let label = self.label(callee);
            self.note_if_misused(call, site);
            let arguments = [site, callee, label, self.signature(call), depth];
            target = b.ask("call", b.pointer(), &arguments);
            call.set_callee(target);
            if returns_twice {
                call.add_attribute("returns_twice");
            }
        } else {
            self.require_initialised(callee);
            if !callee.is_global() {
                let detour = b.detour(b.ult(b.bits(callee, 64), b.i64(NULL_LIMIT)));
                b.tell(
                    "bad_access",
                    &[site, callee, b.i64(0), b.i64(0), b.i32(Access::Read as u32)],
                );
                detour.abandon();
            }
            if may_be_native {
                b.store(site, thread!(b, site));
            }
            if call.called_type().is_variadic() {
                b.store(self.signature(call), thread!(b, signature));
            }
            if passes_shadows || call.called_type().is_variadic() {
                b.store(callee, thread!(b, callee));
            }
        }
        if call.must_be_tail_call() {
            // Nothing may come between it and the return, so its result has no shadows.
            self.leave();
            b.store(b.pointer().zero(), thread!(b, returner));
            return self.keep(call);
        }
        self.keep(call);
        let after = || {
            self.take_results(call, target);
            // The runtime's wrappers keep the shadows themselves.
            if may_be_native && !callee.name().starts_with("__ucsan_libc_") {
                self.after_native_call(call);
            }
            if let Some(operator) = operator {
                self.after_operator(call, operator);
            }
            if returns_twice {
                self.resume_frame()
            } else {
                self.restore_depth()
            }
            self.report_decisions(steered);
        };
        b.after_call(call, after);
    }

    /// Whether a scalar of this type has shadows to pass.
    pub(super) fn is_shadowed(&self, ty: Type) -> bool {
        self.options.has_labels() || ty.has_provenance()
    }

    /// Returns whether there was anything to pass.
    fn pass_arguments(&mut self, call: Value) -> bool {
        let b = self.b;
        let arguments: Vec<_> = call
            .arguments()
            .into_iter()
            .map(|argument| (argument, self.shadows(argument)))
            .collect();
        let (mut slots, mut passed) = ((0..).map_while(|index| b.argument(index)), false);
        for (index, (argument, shadows)) in (0..).zip(arguments) {
            for ((leaf, shadow), slot) in
                b.leaves(argument.ty()).iter().zip(shadows).zip(&mut slots)
            {
                if self.options.explores() || call.parameter_has(index, "byval") {
                    b.store_value(b.leaf(argument, leaf), &slot);
                }
                self.write_slot(&slot, leaf.ty, shadow);
                passed |= self.is_shadowed(leaf.ty);
            }
        }
        passed
    }

    pub(super) fn write_slot(&self, slot: &Slot, ty: Type, shadow: Shadow) {
        if self.options.has_labels() {
            self.b.store(shadow.label, slot.label);
        }
        if self.options.explores() || ty.has_provenance() {
            self.b.store(shadow.provenance, slot.provenance);
        }
    }

    /// The shadows in a slot, if it is `meant` for this function.
    pub(super) fn read_slot(&self, slot: Option<Slot>, ty: Type, meant: Value) -> Shadow {
        let b = self.b;
        let mut shadow = self.no_shadow();
        let Some(slot) = slot else { return shadow };
        let read = |address, none: Value| b.select(meant, b.load(none.ty(), address), none);
        if self.options.has_labels() && ty.has_label() {
            shadow.label = read(slot.label, shadow.label);
        }
        if ty.has_provenance() {
            shadow.provenance = read(slot.provenance, shadow.provenance);
        }
        shadow
    }

    fn take_results(&mut self, call: Value, target: Value) {
        let (b, leaves) = (self.b, self.b.leaves(call.ty()));
        if call.is_used() && leaves.iter().any(|leaf| self.is_shadowed(leaf.ty)) {
            let meant = b.eq(b.load(b.pointer(), thread!(b, returner)), target);
            let shadows = leaves
                .iter()
                .enumerate()
                .map(|(index, leaf)| self.read_slot(b.result(index), leaf.ty, meant));
            let shadows = shadows.collect();
            self.shadows.insert(call, shadows);
        }
    }

    fn signature(&mut self, call: Value) -> Value {
        let module = self.b.module;
        let mut arguments = Vec::new();
        for (index, argument) in (0..).zip(call.arguments()) {
            let behind = |class, ty, position| Scalar {
                class,
                position,
                offset: 0,
                size: module.size(ty) as u32,
            };
            if let Some(ty) = call.parameter_type(index, "byval") {
                let alignment = call
                    .parameter_alignment(index)
                    .unwrap_or(module.alignment(ty));
                arguments.push(behind(Class::Copy, ty, alignment.min(128) as u8));
            } else if let Some(ty) = call.parameter_type(index, "sret") {
                arguments.push(behind(Class::Result, ty, 0));
            } else {
                arguments.extend(scalars(module, argument.ty()));
            }
        }
        let results = scalars(module, call.ty());
        let counts = arguments.len() as u64 | (results.len() as u64) << 32;
        let mut words = vec![counts];
        words.extend(arguments.into_iter().chain(results).map(Scalar::pack));
        self.catalogue.signature(words)
    }
}

fn scalars(module: Module, ty: Type) -> Vec<Scalar> {
    let scalar = |leaf: &Leaf| Scalar {
        class: match leaf.ty.kind() {
            _ if leaf.lane.is_some() => Class::Vector,
            Kind::Float if leaf.ty.bits() == 80 => Class::Extended,
            Kind::Float => Class::Vector,
            Kind::Pointer => Class::Pointer,
            _ => Class::Integer,
        },
        position: leaf.lane.unwrap_or(0) as u8,
        offset: leaf.offset as u16,
        size: leaf.ty.bits(),
    };
    module.leaves(ty).iter().map(scalar).collect()
}
