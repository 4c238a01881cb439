//! The labels of instructions that only compute.
//!
//! They are put off until one is needed, and then all are found on one side path, which is taken
//! only if some input of the group has a label.

use ucsan_runtime::abi::{Op, pack_operation};

use super::state::{Instrumenter, Rule, Shadow};
use crate::hooks::width;
use crate::ir::{IntPredicate, Opcode, RealPredicate, Step, Value};
use crate::prepare::least;

impl Instrumenter<'_> {
    pub(super) fn compute(&mut self, instruction: Value) {
        let Some(rule) = self.rule(instruction) else {
            return self.unmodelled(instruction);
        };
        self.keep(instruction);
        let provenance = self.derive_provenance(instruction);
        self.defer(instruction, rule, provenance);
    }

    pub(super) fn defer(&mut self, instruction: Value, rule: Rule, provenance: Value) {
        // The operand whose label it has while its other inputs have none.
        let passed = match rule {
            Rule::Same(value) => Some(value),
            Rule::Index => Some(instruction.operand(0)),
            _ => None,
        };
        let inputs = match rule {
            Rule::Same(_) => Vec::new(),
            Rule::Unary(_, x) => vec![x],
            Rule::Binary(_, x, y) => vec![x, y],
            Rule::Select => instruction.operands().collect(),
            Rule::Index => instruction.operands().skip(1).collect(),
        };
        let label = passed.map_or(self.b.i32(0), |value| self.known_label(value));
        let labels = inputs.iter().map(|&input| self.known_label(input));
        let labels: Vec<_> = labels.filter(|label| !label.is_zero()).collect();
        let is_pending = |value| self.pending.members.contains_key(value);
        if !labels.is_empty() || inputs.iter().chain(&passed).any(is_pending) {
            self.pending.inputs.extend(labels);
            self.pending.members.insert(instruction, rule);
        }
        self.shadows
            .insert(instruction, vec![Shadow { label, provenance }]);
    }

    /// Computes the pending labels.
    pub(super) fn flush(&mut self) {
        if self.pending.members.is_empty() {
            return;
        }
        let (b, group) = (self.b, std::mem::take(&mut self.pending));
        let outputs: Vec<_> = (group.members.keys().copied())
            .filter(|member| {
                member
                    .users()
                    .any(|user| !group.members.contains_key(&user))
            })
            .map(|member| (member, self.known_label(member)))
            .collect();
        if outputs.is_empty() {
            return;
        }
        let any = group.inputs.into_iter().fold(b.i32(0), |x, y| b.or(x, y));
        let detour = b.detour(b.is_set(any));
        for (member, rule) in group.members {
            let label = self.apply(member, rule);
            self.set_label(member, label);
        }
        let join = detour.join();
        for (member, usual) in outputs {
            self.set_label(member, join.merge(usual, self.known_label(member)));
        }
    }

    fn set_label(&mut self, value: Value, label: Value) {
        self.shadows
            .entry(value)
            .and_modify(|shadows| shadows[0].label = label);
    }

    fn apply(&self, instruction: Value, rule: Rule) -> Value {
        let b = self.b;
        let is_wide = instruction
            .with_operands()
            .any(|value| value.ty().bits() > 64);
        let (size, suffix) = if is_wide { (128, "_wide") } else { (64, "") };
        let operand = |value: Value| [self.known_label(value), b.bits(value, size)];
        let operation = |op, x: Value, y: [Value; 2]| {
            let packed = b.i32(pack_operation(op, width(x.ty()), instruction.ty().bits()));
            let arguments = [&[packed][..], &operand(x), &y, &[b.bits(instruction, size)]].concat();
            b.label(&format!("operation{suffix}"), &arguments)
        };
        match rule {
            Rule::Same(value) => self.known_label(value),
            Rule::Unary(op, x) => operation(op, x, [b.i32(0), b.int(size).zero()]),
            Rule::Binary(op, x, y) => operation(op, x, operand(y)),
            Rule::Select => {
                let arguments = [b.i32(width(instruction.ty()))]
                    .into_iter()
                    .chain(instruction.operands().flat_map(operand));
                b.label(&format!("select{suffix}"), &arguments.collect::<Vec<_>>())
            }
            Rule::Index => {
                let base = instruction.operand(0);
                let mut label = self.known_label(base);
                for step in b.steps(instruction) {
                    if let Step::Element { index, size } = step
                        && !self.known_label(index).is_zero()
                    {
                        let own = self.known_label(index);
                        let bits = b.i32(index.ty().bits());
                        let arguments = [label, base, own, b.bits(index, 64), bits, b.i64(size)];
                        let sum = b.label("index", &arguments);
                        label = b.select(b.is_set(own), sum, label);
                    }
                }
                label
            }
        }
    }

    fn rule(&self, instruction: Value) -> Option<Rule> {
        use Opcode::*;
        let has_label = |value: Value| value.ty().has_label();
        if !instruction.with_operands().all(has_label) {
            return None;
        }
        let x = instruction.operands().next()?;
        let y = instruction.operands().last()?;
        let floats_are_traced = x.ty().is_traced() && instruction.ty().is_traced();
        let binary = |op| floats_are_traced.then_some(Rule::Binary(op, x, y));
        let unary = |op| floats_are_traced.then_some(Rule::Unary(op, x));
        match instruction.opcode()? {
            LLVMAdd => binary(Op::Add),
            LLVMSub => binary(Op::Sub),
            LLVMMul => binary(Op::Mul),
            LLVMUDiv => binary(Op::UDiv),
            LLVMSDiv => binary(Op::SDiv),
            LLVMURem => binary(Op::URem),
            LLVMSRem => binary(Op::SRem),
            LLVMAnd => binary(Op::And),
            LLVMOr => binary(Op::Or),
            LLVMXor => binary(Op::Xor),
            LLVMShl => binary(Op::Shl),
            LLVMLShr => binary(Op::LShr),
            LLVMAShr => binary(Op::AShr),
            LLVMFAdd => binary(Op::FAdd),
            LLVMFSub => binary(Op::FSub),
            LLVMFMul => binary(Op::FMul),
            LLVMFDiv => binary(Op::FDiv),
            LLVMFNeg => Some(Rule::Binary(Op::Xor, x, least(self.b.int(x.ty().bits())))),
            LLVMICmp => Some(comparison(instruction.int_predicate(), x, y)),
            LLVMFCmp => match instruction.real_predicate() {
                RealPredicate::LLVMRealOEQ => binary(Op::FEq),
                RealPredicate::LLVMRealOLT => binary(Op::FLt),
                RealPredicate::LLVMRealOLE => binary(Op::FLe),
                _ => None,
            },
            LLVMTrunc => unary(Op::Extract),
            LLVMZExt | LLVMPtrToInt => unary(Op::ZExt),
            LLVMSExt => unary(Op::SExt),
            LLVMFPToSI => unary(Op::FToS),
            LLVMFPToUI => unary(Op::FToU),
            LLVMSIToFP => unary(Op::SToF),
            LLVMUIToFP => unary(Op::UToF),
            LLVMFPExt | LLVMFPTrunc => unary(Op::FToF),
            LLVMBitCast | LLVMIntToPtr => Some(Rule::Same(x)),
            LLVMSelect => Some(Rule::Select),
            LLVMGetElementPtr if instruction.operands().all(|index| index.ty().bits() <= 64) => {
                Some(Rule::Index)
            }
            _ => None,
        }
    }

    pub(super) fn division(&mut self, division: Value) {
        if division.ty().has_label() {
            self.check_division(division);
        }
        self.compute(division);
    }

    fn check_division(&mut self, division: Value) {
        let b = self.b;
        let ty = division.ty();
        let [x, y] = [0, 1].map(|index| division.operand(index));
        let signed = division.is(Opcode::LLVMSDiv) || division.is(Opcode::LLVMSRem);
        let by_zero = b.is_clear(y);
        let by_minus_one = if signed {
            b.eq(y, ty.ones())
        } else {
            b.int(1).zero()
        };
        let may_overflow = !by_minus_one.is_zero();
        let mut traps = by_zero;
        if may_overflow {
            traps = b.or(by_zero, b.and(by_minus_one, b.eq(x, least(ty))));
        }
        if self.options.explores() {
            let needs_dividend = may_overflow || !y.is_constant();
            let lx = if needs_dividend {
                self.label(x)
            } else {
                b.i32(0)
            };
            let ly = self.label(y);
            let may_trap = b.or(traps, b.or(b.is_set(ly), b.and(by_minus_one, b.is_set(lx))));
            self.when(may_trap, |this| {
                let kind = [b.i32(signed.into()), b.i32(ty.bits())];
                let operands = [lx, b.bits(x, 128), ly, b.bits(y, 128)];
                this.tell_here("divide", &[&kind[..], &operands].concat());
            });
        } else if !traps.is_zero() {
            self.require_initialised(y);
            let detour = b.detour(traps);
            self.tell_here("bad_division", &[b.bits(by_zero, 32)]);
            detour.abandon();
        }
    }
}

fn comparison(predicate: IntPredicate, x: Value, y: Value) -> Rule {
    use IntPredicate::*;
    match predicate {
        LLVMIntEQ => Rule::Binary(Op::Eq, x, y),
        LLVMIntNE => Rule::Binary(Op::Ne, x, y),
        LLVMIntULT => Rule::Binary(Op::Ult, x, y),
        LLVMIntULE => Rule::Binary(Op::Ule, x, y),
        LLVMIntSLT => Rule::Binary(Op::Slt, x, y),
        LLVMIntSLE => Rule::Binary(Op::Sle, x, y),
        LLVMIntUGT => Rule::Binary(Op::Ult, y, x),
        LLVMIntUGE => Rule::Binary(Op::Ule, y, x),
        LLVMIntSGT => Rule::Binary(Op::Slt, y, x),
        LLVMIntSGE => Rule::Binary(Op::Sle, y, x),
    }
}
