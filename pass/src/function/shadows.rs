//! The shadows of SSA values, and the instructions that only rearrange them.

use ucsan_model::SiteKind;
use ucsan_runtime::abi::layout::UNDEFINED;

use super::state::{Instrumenter, Shadow};
use crate::ir::{Map, Opcode, Value};
use crate::prepare::marks;

impl Instrumenter<'_> {
    pub(super) fn no_shadow(&self) -> Shadow {
        Shadow {
            label: self.b.i32(0),
            provenance: self.b.i64(0),
        }
    }

    /// The shadows of a scalar that has a provenance and no label.
    pub(super) fn unlabelled(&self, provenance: Value) -> Vec<Shadow> {
        let label = self.b.i32(0);
        vec![Shadow { label, provenance }]
    }

    pub(super) fn shadows(&mut self, value: Value) -> Vec<Shadow> {
        if self.pending.members.contains_key(&value) {
            self.flush();
        }
        self.known_shadows(value)
    }

    /// Of a scalar.
    pub(super) fn shadow(&mut self, value: Value) -> Shadow {
        let shadows = self.shadows(value);
        shadows.first().copied().unwrap_or(self.no_shadow())
    }

    /// Of a scalar.
    pub(super) fn label(&mut self, value: Value) -> Value {
        if self.pending.members.contains_key(&value) {
            self.flush();
        }
        self.known_label(value)
    }

    /// Of a scalar. For a pending one, its label if nothing that its group computes on has one.
    pub(super) fn known_label(&self, value: Value) -> Value {
        self.shadows
            .get(&value)
            .and_then(|shadows| shadows.first())
            .map_or_else(|| self.b.i32(0), |shadow| shadow.label)
    }

    /// Of a scalar.
    pub(super) fn provenance(&self, value: Value) -> Value {
        self.known_shadows(value)
            .first()
            .map_or_else(|| self.b.i64(0), |shadow| shadow.provenance)
    }

    fn known_shadows(&self, value: Value) -> Vec<Shadow> {
        if let Some(shadows) = self.shadows.get(&value) {
            return shadows.clone();
        }
        let ty = value.ty();
        if ty.is_composite()
            && value.is_constant()
            && !value.is_expression()
            && value.operand_count() > 0
        {
            return value
                .operands()
                .flat_map(|member| self.known_shadows(member))
                .collect();
        }
        let cell = if value.is_constant() && ty.has_provenance() {
            self.catalogue.provenance(value)
        } else {
            self.frame.scopes.get(&value).map(|scope| scope.cell)
        };
        match cell {
            Some(cell) => self.unlabelled(self.b.load_word(cell)),
            None => vec![self.no_shadow(); ty.leaf_count()],
        }
    }

    pub(super) fn phi(&mut self, phi: Value) {
        let labelled = self.flow.may_have_label(phi);
        let derived = self.flow.may_have_provenance(phi);
        if !labelled && !derived {
            return;
        }
        let b = self.b;
        let mut shadows = vec![self.no_shadow(); phi.ty().leaf_count()];
        for (shadow, leaf) in shadows.iter_mut().zip(b.leaves(phi.ty())) {
            if labelled && leaf.ty.has_label() {
                shadow.label = b.phi(b.int(32));
            }
            if derived && leaf.ty.has_provenance() {
                shadow.provenance = b.phi(b.int(64));
            }
        }
        self.shadows.insert(phi, shadows);
        self.phis.push(phi);
    }

    pub(super) fn finish_phis(&mut self) {
        for phi in std::mem::take(&mut self.phis) {
            let own = self.known_shadows(phi);
            // Two edges from one block must bring the very same value.
            let mut brought = Map::default();
            for (value, block) in phi.incoming() {
                self.b.before(block.terminator());
                let shadows = brought
                    .entry(block)
                    .or_insert_with(|| self.known_shadows(value));
                for (own, shadow) in own.iter().zip(shadows) {
                    if !own.label.is_constant() {
                        own.label.add_incoming(shadow.label, block);
                    }
                    if !own.provenance.is_constant() {
                        own.provenance.add_incoming(shadow.provenance, block);
                    }
                }
            }
        }
    }

    /// Where the scalars of the member that an instruction selects begin among its operand's.
    fn first_leaf(instruction: Value) -> Option<usize> {
        let mut ty = instruction.operand(0).ty();
        if ty.is_vector() {
            let lane = instruction.operands().last()?.integer()? as u64;
            return (lane < ty.count()).then_some(lane as usize);
        }
        let mut first = 0;
        for index in instruction.indices() {
            first += (0..index)
                .map(|before| ty.member(before.into()).leaf_count())
                .sum::<usize>();
            ty = ty.member(index.into());
        }
        Some(first)
    }

    pub(super) fn extract(&mut self, instruction: Value) {
        let Some(first) = Self::first_leaf(instruction) else {
            return self.unmodelled(instruction);
        };
        let shadows = self.shadows(instruction.operand(0));
        let member = &shadows[first..][..instruction.ty().leaf_count()];
        self.shadows.insert(instruction, member.to_vec());
        self.keep(instruction);
    }

    pub(super) fn insert(&mut self, instruction: Value) {
        let Some(first) = Self::first_leaf(instruction) else {
            return self.unmodelled(instruction);
        };
        let mut shadows = self.shadows(instruction.operand(0));
        let member = self.shadows(instruction.operand(1));
        shadows[first..][..member.len()].copy_from_slice(&member);
        self.shadows.insert(instruction, shadows);
        self.keep(instruction);
    }

    pub(super) fn freeze(&mut self, instruction: Value) {
        let b = self.b;
        let mut shadows = self.shadows(instruction.operand(0));
        let is_undefined = b.is_annotated(instruction, marks::UNDEFINED);
        for (shadow, leaf) in shadows.iter_mut().zip(b.leaves(instruction.ty())) {
            let label = shadow.label;
            shadow.label = if is_undefined && leaf.ty.has_label() {
                b.i32(UNDEFINED)
            } else {
                self.unless(b.is_set(b.and(label, b.i32(UNDEFINED))), label, |_| {
                    b.label("freeze", &[label])
                })
            };
        }
        self.shadows.insert(instruction, shadows);
        self.keep(instruction);
    }

    pub(super) fn select(&mut self, instruction: Value) {
        let (b, condition, ty) = (self.b, instruction.operand(0), instruction.ty());
        if condition.ty().is_vector() {
            return self.unmodelled(instruction);
        }
        if self.flow.may_have_label(condition)
            && ty.has_label()
            && !(ty.is_pointer() && self.options.explores())
        {
            return self.compute(instruction);
        }
        let label = self.label(condition);
        if self.options.explores() {
            self.when(b.is_set(label), |this| {
                this.tell_here("choose", &[label, b.bits(condition, 32)])
            });
        }
        let pairs = self
            .shadows(instruction.operand(1))
            .into_iter()
            .zip(self.shadows(instruction.operand(2)));
        let chosen = |(x, y): (Shadow, Shadow)| Shadow {
            label: b.select(condition, x.label, y.label),
            provenance: b.select(condition, x.provenance, y.provenance),
        };
        self.shadows
            .insert(instruction, pairs.map(chosen).collect());
        self.keep(instruction);
    }

    /// Lets an instruction run natively: its result is concrete, and the run says if that lost input.
    pub(super) fn unmodelled(&mut self, instruction: Value) {
        if self.options.explores() {
            let mut labels = Vec::new();
            for operand in instruction.operands() {
                if self.flow.may_have_label(operand) {
                    labels.extend(self.shadows(operand).iter().map(|shadow| shadow.label));
                }
            }
            self.lose(labels, || describe(instruction));
        }
        self.keep(instruction);
    }

    /// Tells the runtime that these labels go no further.
    pub(super) fn lose(&mut self, mut labels: Vec<Value>, what: impl FnOnce() -> String) {
        let b = self.b;
        labels.retain(|label| !label.is_zero());
        let any = labels.iter().fold(b.i32(0), |any, &label| b.or(any, label));
        self.when(b.is_set(any), |this| {
            let what = this.catalogue.sites.string(&what());
            let site = this.site(SiteKind::Unmodelled { what });
            labels
                .iter()
                .for_each(|&label| b.tell("unmodelled", &[site, label]));
        });
    }

    /// With the checkers alone: the program depends on this value, so it must be initialised.
    pub(super) fn require_initialised(&mut self, value: Value) {
        let (b, label) = (self.b, self.label(value));
        self.when(b.is_set(label), |this| this.tell_here("use", &[label]));
    }
}

fn describe(instruction: Value) -> String {
    if instruction.is_call() {
        let callee = instruction.callee();
        return if callee.is_assembly() {
            "inline assembly".into()
        } else {
            callee.name()
        };
    }
    let opcode = format!("{:?}", instruction.opcode().unwrap_or(Opcode::LLVMUserOp1));
    let name = opcode.trim_start_matches("LLVM").to_lowercase();
    let widths = instruction.with_operands().map(|value| value.ty().bits());
    match widths.max() {
        Some(0) | None => format!("`{name}` on vectors"),
        Some(bits) => format!("`{name}` on {bits}-bit numbers"),
    }
}
