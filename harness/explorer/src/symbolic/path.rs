//! A trace as the solver's expressions and path, and the solver's answers as inputs.

use ucsan_runtime::abi::{
    Code, EventKind, ExprRecord, Extent, Op, Origin, Pointee, Source, layout,
};
use ucsan_solver::{Byte, Expr, Solver};

use crate::executor::{Damaged, RawInput, Step, Trace};

/// What a string is lengthened with.
const FILLER: u8 = b'A';

/// A solver, and room that it uses again for each trace.
pub(crate) struct PathBuilder {
    pub solver: Solver,
    /// These are indexed by label, and built when first needed.
    exprs: Vec<Option<Expr>>,
    pending: Vec<u32>,
    entries: Vec<Expr>,
}

pub(crate) struct Path<'a> {
    builder: &'a mut PathBuilder,
    pub trace: Trace<'a>,
    pub input: &'a RawInput,
}

impl PathBuilder {
    pub fn new(solver: Solver) -> Self {
        Self {
            solver,
            exprs: Vec::new(),
            pending: Vec::new(),
            entries: Vec::new(),
        }
    }

    /// An empty path of the run that `input` gave.
    pub fn path<'a>(&'a mut self, trace: Trace<'a>, input: &'a RawInput) -> Path<'a> {
        self.solver.begin_path();
        self.exprs.clear();
        self.exprs.resize(trace.nodes.len(), None);
        let mut path = Path {
            builder: self,
            trace,
            input,
        };
        let pairs = input
            .bindings()
            .iter()
            .filter(|binding| binding.pointee.extent == Extent::Until as u8);
        pairs.for_each(|binding| path.keep_together(&binding.pointee));
        path
    }
}

/// The labels that a node is made of.
fn operands(op: Op, node: &ExprRecord) -> impl Iterator<Item = u32> + use<> {
    let count = match op {
        Op::Const | Op::Input => 0,
        Op::Ite => 3,
        Op::Concat => 2,
        op if op.is_binary() => 2,
        _ => 1,
    };
    let [_, first, length] = node.operands;
    node.operands
        .into_iter()
        .take(count)
        .chain(if op == Op::Table {
            first..first.saturating_add(length)
        } else {
            0..0
        })
}

impl Path<'_> {
    pub fn solver(&mut self) -> &mut Solver {
        &mut self.builder.solver
    }

    /// Assumes that a buffer's pointer and its end are both null, or lie in order in its object.
    fn keep_together(&mut self, buffer: &Pointee) {
        let ends = [
            (buffer.source.place, buffer.source.detail),
            (buffer.length_source.key(), buffer.length_offset),
        ];
        let [start, end] = ends.map(|(object, offset)| {
            let first = Byte { object, offset };
            self.builder
                .solver
                .input(first, 8, self.input.read(first, 8))
        });
        let both = self.solver().binary(Op::Or, start, end);
        let size = self.solver().binary(Op::Sub, end, start);
        let (null, placed) = (
            self.compare(Op::Eq, both, 0),
            self.compare(Op::Eq, start, buffer.address.into()),
        );
        let small = self.compare(Op::Ule, size, layout::MAX_TOUCHED.into());
        let either = self.solver().binary(Op::Or, null, placed);
        self.solver().assume(either);
        self.solver().assume(small);
    }

    pub fn expr(&mut self, root: u32) -> Result<Expr, Damaged> {
        self.builder.pending.clear();
        let mut label = root;
        loop {
            let (op, node) = self.trace.node(label)?;
            let waiting = self.builder.pending.len();
            if self.builder.exprs[label as usize].is_none() {
                for operand in operands(op, &node) {
                    if operand >= label {
                        return Err(Damaged);
                    }
                    if self.builder.exprs[operand as usize].is_none() {
                        if self.builder.pending.len() == waiting {
                            self.builder.pending.push(label);
                        }
                        self.builder.pending.push(operand);
                    }
                }
                if self.builder.pending.len() == waiting {
                    let expr = self.build(label, op, node).ok_or(Damaged)?;
                    self.builder.exprs[label as usize] = Some(expr);
                    if op == Op::Input && node.flags & ExprRecord::POINTER != 0 {
                        self.keep_out_of_fresh_memory(label, expr);
                    }
                }
            }
            match self.builder.pending.pop() {
                Some(next) => label = next,
                None => return self.builder.exprs[root as usize].ok_or(Damaged),
            }
        }
    }

    /// Assumes that a pointer which was there before the run leads to none of its locals and blocks.
    fn keep_out_of_fresh_memory(&mut self, label: u32, pointer: Expr) {
        let Some(input) = self.trace.input(label).filter(|input| input.bytes() == 8) else {
            return;
        };
        let is_later = |source: &Source| {
            source.origin == Origin::Result as u32 || source.origin == Origin::Output as u32
        };
        let mut ancestors = std::iter::successors(Some(input.source), |&source| {
            Some(self.input.binding(source)?.parent)
        })
        .take(64);
        let fresh = layout::STACK..layout::POINTEES;
        if fresh.contains(&(input.node.value as u64))
            || (self
                .trace
                .inputs
                .iter()
                .any(|record| is_later(&record.source))
                && ancestors.any(|source| is_later(&source)))
        {
            return;
        }
        let start = self.solver().constant(64, fresh.start.into());
        let offset = self.solver().binary(Op::Sub, pointer, start);
        let inside = self.compare(Op::Ult, offset, (fresh.end - fresh.start).into());
        let outside = self.solver().not(inside);
        self.solver().assume(outside);
    }

    fn build(&mut self, label: u32, op: Op, node: ExprRecord) -> Option<Expr> {
        let PathBuilder {
            solver,
            exprs,
            entries,
            ..
        } = &mut *self.builder;
        let width = u32::from(node.width);
        match op {
            Op::Const => Some(solver.constant(width, node.value)),
            Op::Input => self
                .trace
                .input(label)
                .map(|input| solver.input(input.first, input.bytes(), node.value)),
            _ => {
                entries.clear();
                entries.extend(operands(op, &node).filter_map(|operand| exprs[operand as usize]));
                apply(solver, op, width, node.operands[1], entries)
            }
        }
    }

    fn sized(&mut self, label: u32, width: u32) -> Result<Expr, Damaged> {
        let expr = self.expr(label)?;
        if self.solver().width(expr) == width {
            Ok(expr)
        } else {
            Err(Damaged)
        }
    }

    /// An expression compared with a constant.
    pub fn compare(&mut self, op: Op, expr: Expr, value: u128) -> Expr {
        let solver = self.solver();
        let constant = solver.constant(solver.width(expr), value);
        solver.binary(op, expr, constant)
    }

    /// The offset, length and size of a bounds check.
    pub fn extent(&mut self, step: &Step) -> Result<[Expr; 3], Damaged> {
        let [offset, length, size] = step.event.labels;
        Ok([
            self.sized(offset, 64)?,
            self.sized(length, 64)?,
            self.sized(size, 64)?,
        ])
    }

    /// What a step required of the input in this run.
    pub fn condition(&mut self, step: &Step) -> Result<Expr, Damaged> {
        let label = step.event.labels[0];
        let holds = match step.kind {
            EventKind::Concretise | EventKind::Dereference => {
                let expr = self.expr(label)?;
                return Ok(self.compare(Op::Eq, expr, self.trace.node(label)?.1.value));
            }
            EventKind::Bounds => {
                let [offset, length, size] = self.extent(step)?;
                let solver = self.solver();
                let room = solver.binary(Op::Sub, size, length);
                let (fits, inside) = (
                    solver.binary(Op::Ule, length, size),
                    solver.binary(Op::Ule, offset, room),
                );
                solver.binary(Op::And, fits, inside)
            }
            _ => self.sized(label, 1)?,
        };
        Ok(if step.taken() {
            holds
        } else {
            self.solver().not(holds)
        })
    }

    /// Adds a step, whose condition this is, to the path.
    pub fn follow(&mut self, step: &Step, condition: Expr) -> Result<(), Damaged> {
        let label = step.event.labels[0];
        if step.kind == EventKind::Dereference && self.trace.node(label)?.1.value != 0 {
            let pointer = self.expr(label)?;
            let not_null = self.compare(Op::Ne, pointer, 0);
            self.solver().assume(not_null);
        }
        let unchecked = step.is_check() && step.event.detail == 0;

        // A limit of ours must not make a branch look impossible.
        let is_limit =
            step.kind == EventKind::Assume && step.event.detail == Code::ObjectTooLarge as u8;
        if unchecked
            || is_limit
            || matches!(step.kind, EventKind::Concretise | EventKind::Dereference)
        {
            self.solver().concretise(condition);
        } else {
            self.solver().assume(condition);
        }
        Ok(())
    }

    pub fn follow_all(&mut self) -> Result<(), Damaged> {
        for step in self.trace.clone().steps() {
            let condition = self.condition(&step)?;
            self.follow(&step, condition)?;
        }
        Ok(())
    }

    /// The first step, if any, whose expressions do not come to the values that the run had.
    pub fn audit(&mut self) -> Result<Option<u64>, Damaged> {
        for label in 1..self.trace.nodes.len() as u32 {
            let expr = self.expr(label)?;
            if self.solver().value(expr) != self.trace.node(label)?.1.value {
                let after = self
                    .trace
                    .steps()
                    .find(|step| step.event.labels[0] >= label);
                return Ok(Some(after.map_or(0, |step| step.event.site)));
            }
        }
        Ok(None)
    }

    /// The run's input with these changes. Those to the tail of a string become bytes of the string.
    pub fn apply(&self, mut input: RawInput, changes: &[(Byte, u8)]) -> RawInput {
        let tails = self
            .trace
            .inputs
            .iter()
            .filter(|record| record.source.origin == Origin::Tail as u32);
        for tail in tails
            .clone()
            .filter(|tail| changes.iter().any(|(byte, _)| byte.object == tail.key))
        {
            let part = |offset: i32| {
                changes
                    .iter()
                    .find(|(byte, _)| {
                        *byte
                            == Byte {
                                object: tail.key,
                                offset,
                            }
                    })
                    .map_or(0, |change| change.1)
            };
            let count = u64::from_le_bytes([part(0), part(1), part(2), 0, 0, 0, 0, 0]);
            let mut bytes =
                vec![FILLER + u8::from(part(3) == FILLER); count.min(layout::MAX_TOUCHED) as usize];
            bytes.extend([part(3), 0]);
            input.write(
                Byte {
                    object: tail.source.place,
                    offset: tail.source.detail,
                },
                &bytes,
            );
        }
        for &(byte, value) in changes
            .iter()
            .filter(|(byte, _)| tails.clone().all(|tail| tail.key != byte.object))
        {
            input.set(byte, value);
        }
        input
    }
}

/// Applies an operator other than `Const` and `Input`. None if the operands do not fit it.
pub(crate) fn apply(
    solver: &mut Solver,
    op: Op,
    width: u32,
    low_bit: u32,
    operands: &[Expr],
) -> Option<Expr> {
    let is_float = |width: u32| width == 32 || width == 64;
    let from = solver.width(*operands.first()?);
    let expr = match (op, operands) {
        (Op::ZExt, &[a]) if from == width => a,
        (Op::ZExt | Op::SExt, &[a]) if from < width => solver.unary(op, a, width),
        (Op::FToS | Op::FToU, &[a]) if is_float(from) => solver.unary(op, a, width),
        (Op::SToF | Op::UToF, &[a]) if is_float(width) => solver.unary(op, a, width),
        (Op::FToF | Op::FSqrt, &[a])
            if is_float(from) && is_float(width) && (op == Op::FToF || from == width) =>
        {
            solver.unary(op, a, width)
        }
        (Op::Extract, &[a]) if low_bit.checked_add(width)? <= from => {
            solver.extract(a, low_bit, width)
        }
        (Op::Concat, &[a, b]) if from + solver.width(b) == width => solver.concat(a, b),
        (Op::Ite, &[c, a, b]) if from == 1 && solver.width(a) == solver.width(b) => {
            solver.ite(c, a, b)
        }
        (Op::Table, [index, entries @ ..])
            if entries.iter().all(|&entry| solver.width(entry) == width) =>
        {
            solver.table(*index, entries)
        }
        (op, &[a, b])
            if op.is_binary() && from == solver.width(b) && (op < Op::FAdd || is_float(from)) =>
        {
            solver.binary(op, a, b)
        }
        _ => return None,
    };
    (solver.width(expr) == width).then_some(expr)
}
