//! A trace as the solver's expressions and path, and the solver's answers as inputs.

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::{Code, EventKind, ExprRecord, Extent, Op, Origin, Source, layout};
use ucsan_solver::{Byte, Expr, Solver, TableId};

use crate::executor::{Binding, Damaged, RawInput, Step, Trace};

/// What a string is lengthened with.
const FILLER: u8 = b'A';

/// A solver, and room that it uses again for each trace.
pub(crate) struct PathBuilder {
    pub solver: Solver,
    /// These are indexed by label, and built when first needed.
    exprs: Vec<Option<Expr>>,
    pending: Vec<u32>,
    entries: Vec<Expr>,
    /// The tables of this trace that have been built, by their first label and their length.
    tables: FxHashMap<[u32; 2], TableId>,
    /// The buffers among the parameters, which are real whether or not a run touches them.
    buffers: Vec<Binding>,
}

pub(crate) struct Path<'a> {
    builder: &'a mut PathBuilder,
    pub trace: Trace<'a>,
    pub input: &'a RawInput,
}

impl PathBuilder {
    pub fn new(solver: Solver, buffers: Vec<Binding>) -> Self {
        Self {
            solver,
            exprs: Vec::new(),
            pending: Vec::new(),
            entries: Vec::new(),
            tables: FxHashMap::default(),
            buffers,
        }
    }

    /// An empty path of the run that `input` gave.
    pub fn path<'a>(&'a mut self, trace: Trace<'a>, input: &'a RawInput) -> Path<'a> {
        self.solver.begin_path();
        self.exprs.clear();
        self.exprs.resize(trace.nodes.len(), None);
        self.tables.clear();
        for buffer in self.buffers.iter().chain(input.bindings()) {
            keep_real(&mut self.solver, buffer, input);
        }
        let mut path = Path {
            builder: self,
            trace,
            input,
        };
        for binding in input.bindings() {
            if binding.pointee.extent == Extent::Until as u8 {
                path.keep_together(binding);
            }
        }
        path
    }
}

/// Leaves room above for the longest string that the solver can ask for.
const HIGHEST_OBJECT: u128 = (u64::MAX << 25) as u128;

/// Assumes that a counted buffer could exist: it fits in memory, and its end does not wrap around.
/// Code relies on that well before it touches the buffer, as in `malloc(size + 1)`.
fn keep_real(solver: &mut Solver, buffer: &Binding, input: &RawInput) {
    let pointee = &buffer.pointee;
    // The input does not hold the initial value of a global.
    let is_global = [buffer.parent, pointee.length_source]
        .iter()
        .any(|source| source.origin == Origin::Global as u32);
    if pointee.extent != Extent::Counted as u8 || is_global {
        return;
    }
    let bytes = pointee.length_bytes.clamp(1, 8).into();
    let count = solver.input(buffer.length(), bytes, input.read(buffer.length(), bytes));
    let start = solver.input(buffer.pointer(), 8, input.read(buffer.pointer(), 8));
    // A negative length is left to the code to refuse.
    let (extension, at_most) = match pointee.length_signed {
        0 => (Op::ZExt, Op::Ule),
        _ => (Op::SExt, Op::Sle),
    };
    let count = solver.unary(extension, count, 64);
    let most = layout::MAX_BUFFER_SIZE / pointee.size.max(1);
    let fits = solver.apply(at_most, count, most.into());
    let is_low = solver.apply(Op::Ule, start, (!layout::MAX_BUFFER_SIZE).into());
    let is_empty = solver.apply(at_most, count, 0);
    let ends_in_time = solver.binary(Op::Or, is_low, is_empty);
    for condition in [fits, ends_in_time] {
        // An earlier run may have chosen the value before any knew of the buffer.
        if solver.value(condition) == 1 {
            solver.assume(condition);
        }
    }
}

/// How many of a node's `operands` are labels of other nodes.
pub(crate) fn arity(op: Op) -> usize {
    match op {
        Op::Const | Op::Input => 0,
        Op::Ite => 3,
        op if op == Op::Concat || op.is_binary() => 2,
        _ => 1,
    }
}

impl Path<'_> {
    /// The labels that must be built before a node can be.
    fn operands(&mut self, op: Op, node: &ExprRecord) -> impl Iterator<Item = u32> + use<> {
        let [_, first, mut length] = node.operands;
        if op != Op::Table || self.table(node).is_some() {
            length = 0;
        }
        let entries = first..first.saturating_add(length);
        node.operands.into_iter().take(arity(op)).chain(entries)
    }

    /// The entries of a `Table` node, if they are constants or have been built. Many nodes share
    /// them, so they are gone through only once.
    pub fn table(&mut self, node: &ExprRecord) -> Option<TableId> {
        let [_, first, length] = node.operands;
        let builder = &mut *self.builder;
        if let Some(&table) = builder.tables.get(&[first, length]) {
            return Some(table);
        }
        let labels = first as usize..first as usize + length as usize;
        let records = self.trace.nodes.get(labels.clone())?;
        let width = node.width.into();
        let table = if records.iter().all(|entry| entry.op == Op::Const as u8) {
            let values = records.iter().map(|entry| entry.value as u64);
            builder.solver.constant_table(width, values)?
        } else {
            builder.entries.clear();
            for &entry in &builder.exprs[labels] {
                builder.entries.push(entry?);
            }
            builder.solver.table_of(width, &builder.entries)?
        };
        builder.tables.insert([first, length], table);
        Some(table)
    }

    pub fn solver(&mut self) -> &mut Solver {
        &mut self.builder.solver
    }

    /// Assumes that a buffer's pointer and its end are both null, or lie in order in its object.
    fn keep_together(&mut self, buffer: &Binding) {
        let solver = &mut self.builder.solver;
        let ends = [buffer.pointer(), buffer.length()];
        let [start, end] = ends.map(|first| solver.input(first, 8, self.input.read(first, 8)));
        let both = solver.binary(Op::Or, start, end);
        let size = solver.binary(Op::Sub, end, start);
        let null = solver.apply(Op::Eq, both, 0);
        let placed = solver.apply(Op::Eq, start, buffer.pointee.address.into());
        let small = solver.apply(Op::Ule, size, layout::MAX_TOUCHED.into());
        let either = solver.binary(Op::Or, null, placed);
        solver.assume(either);
        solver.assume(small);
    }

    pub fn expr(&mut self, root: u32) -> Result<Expr, Damaged> {
        if let Some(&Some(built)) = self.builder.exprs.get(root as usize) {
            return Ok(built);
        }
        self.builder.pending.clear();
        let mut label = root;
        loop {
            let (op, node) = self.trace.node(label)?;
            let waiting = self.builder.pending.len();
            if self.builder.exprs[label as usize].is_none() {
                for operand in self.operands(op, &node) {
                    if operand >= label {
                        return Err(Damaged);
                    }
                    if self.builder.exprs[operand as usize].is_none()
                        && !self.build_constant(operand)
                    {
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

    /// Builds a node at once if it is a constant, as every other operand is, and says whether it did.
    fn build_constant(&mut self, label: u32) -> bool {
        let Ok((Op::Const, node)) = self.trace.node(label) else {
            return false;
        };
        let constant = self.solver().constant(node.width.into(), node.value);
        self.builder.exprs[label as usize] = Some(constant);
        true
    }

    /// Assumes that a pointer which was there before the run leads to none of its locals and blocks.
    fn keep_out_of_fresh_memory(&mut self, label: u32, pointer: Expr) {
        let Some(input) = self.trace.input(label).filter(|input| input.bytes() == 8) else {
            return;
        };
        let is_later = |source: Source| {
            source.origin == Origin::Result as u32 || source.origin == Origin::Output as u32
        };
        let parent = |&source: &Source| Some(self.input.binding(source)?.parent);
        let mut ancestors = std::iter::successors(Some(input.source), parent).take(64);
        let mut sources = self.trace.inputs.iter().map(|record| record.source);
        let fresh = layout::STACK..layout::POINTEES;
        if fresh.contains(&input.address()) || (sources.any(is_later) && ancestors.any(is_later)) {
            return;
        }
        let solver = self.solver();
        let offset = solver.apply(Op::Sub, pointer, fresh.start.into());
        let inside = solver.apply(Op::Ult, offset, (fresh.end - fresh.start).into());
        let outside = solver.not(inside);
        solver.assume(outside);
    }

    fn build(&mut self, label: u32, op: Op, node: ExprRecord) -> Option<Expr> {
        let builder = &mut *self.builder;
        let solver = &mut builder.solver;
        let width = u32::from(node.width);
        match op {
            Op::Const => Some(solver.constant(width, node.value)),
            Op::Input => {
                let input = self.trace.input(label)?;
                Some(solver.input(input.first, input.bytes(), node.value))
            }
            Op::Table => {
                let index = builder.exprs[node.operands[0] as usize]?;
                let table = self.table(&node)?;
                let entry = self.solver().look_up(table, index);
                (self.solver().width(entry) == width).then_some(entry)
            }
            _ => {
                let labels = node.operands[..arity(op)].iter();
                let built = labels.filter_map(|&label| builder.exprs[label as usize]);
                builder.entries.clear();
                builder.entries.extend(built);
                solver.operation(op, width, node.operands[1], &builder.entries)
            }
        }
    }

    fn sized(&mut self, label: u32, width: u32) -> Result<Expr, Damaged> {
        let expr = self.expr(label)?;
        let fits = self.solver().width(expr) == width;
        fits.then_some(expr).ok_or(Damaged)
    }

    /// An expression compared with a constant.
    pub fn compare(&mut self, op: Op, expr: Expr, value: u128) -> Expr {
        self.solver().apply(op, expr, value)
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
                let fits = solver.binary(Op::Ule, length, size);
                let inside = solver.binary(Op::Ule, offset, room);
                solver.binary(Op::And, fits, inside)
            }
            _ => self.sized(label, 1)?,
        };
        Ok(self.as_taken(step, holds))
    }

    /// The condition that a step comes out as it did, given the one that it comes out true.
    pub fn as_taken(&mut self, step: &Step, holds: Expr) -> Expr {
        if step.taken() {
            holds
        } else {
            self.solver().not(holds)
        }
    }

    /// Adds a step, whose condition this is, to the path.
    pub fn follow(&mut self, step: &Step, condition: Expr) -> Result<(), Damaged> {
        let label = step.event.labels[0];
        if step.kind == EventKind::Dereference && self.trace.node(label)?.1.value != 0 {
            let pointer = self.expr(label)?;
            let not_null = self.compare(Op::Ne, pointer, 0);
            self.solver().assume(not_null);
            // No address in its object wraps around to null either, such as a result of `strchr`.
            if self.trace.node(label)?.1.value <= HIGHEST_OBJECT {
                let is_low = self.compare(Op::Ule, pointer, HIGHEST_OBJECT);
                self.solver().assume(is_low);
            }
        }
        let unchecked = step.is_check() && step.event.detail == 0;
        let is_concretisation = matches!(step.kind, EventKind::Concretise | EventKind::Dereference);
        // A limit of ours must not make a branch look impossible.
        let is_limit =
            step.kind == EventKind::Assume && step.event.detail == Code::ObjectTooLarge as u8;
        if unchecked || is_limit || is_concretisation {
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
                let mut steps = self.trace.steps();
                let after = steps.find(|step| step.event.labels[0] >= label);
                return Ok(Some(after.map_or(0, |step| step.event.site)));
            }
        }
        Ok(None)
    }

    /// The run's input with these changes. Those to the tail of a string become bytes of the string.
    pub fn apply(&self, mut input: RawInput, changes: &[(Byte, u8)]) -> RawInput {
        for tail in self.trace.tails() {
            if changes.iter().all(|(byte, _)| byte.object != tail.key) {
                continue;
            }
            let [low, middle, high, last] = [0, 1, 2, 3].map(|offset| {
                let byte = Byte::new(tail.key, offset);
                let change = changes.iter().find(|change| change.0 == byte);
                change.map_or(0, |change| change.1)
            });
            let count = u64::from(u32::from_le_bytes([low, middle, high, 0]));
            let filler = FILLER + u8::from(last == FILLER);
            let mut bytes = vec![filler; count.min(layout::MAX_TOUCHED) as usize];
            bytes.extend([last, 0]);
            input.write(Byte::new(tail.source.place, tail.source.detail), &bytes);
        }
        for &(byte, value) in changes {
            if self.trace.tails().all(|tail| tail.key != byte.object) {
                input.set(byte, value);
            }
        }
        input
    }
}
