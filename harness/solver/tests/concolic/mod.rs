//! A concolic driver for programs that are written against the solver itself.

pub mod programs;

use ucsan_runtime::abi::Op;
use ucsan_solver::{Answer, Byte, Concretisations, Expr, Solver};

/// One run of a program.
pub struct Run<'a> {
    pub solver: &'a mut Solver,
    input: &'a [u8],
    branches: usize,
    /// The branches that the run shares with its parent, which are not solved again.
    shared: usize,
    pending: &'a mut Vec<(Vec<u8>, usize)>,
}

/// Runs `program` once for each path from an input of `size` zeros, and counts the paths.
pub fn explore(solver: &mut Solver, size: usize, program: fn(&mut Run)) -> usize {
    let (mut pending, mut paths) = (vec![(vec![0; size], 0)], 0);
    while let Some((input, shared)) = pending.pop() {
        solver.begin_path();
        program(&mut Run {
            solver,
            input: &input,
            branches: 0,
            shared,
            pending: &mut pending,
        });
        paths += 1;
    }
    paths
}

impl Run<'_> {
    /// An input word, extended with zeros to `width` bits.
    pub fn load(&mut self, offset: usize, bytes: usize, width: u32) -> Expr {
        let word = self.input[offset..][..bytes].iter().rev();
        let value = word.fold(0, |word, &byte| word << 8 | u128::from(byte));
        let first = Byte::new(0, offset as i32);
        let input = self.solver.input(first, bytes as u32, value);
        self.solver.unary(Op::ZExt, input, width)
    }

    pub fn binary(&mut self, op: Op, a: Expr, b: Expr) -> Expr {
        self.solver.binary(op, a, b)
    }

    /// Applies an operator with a constant on the right.
    pub fn with(&mut self, op: Op, a: Expr, k: i128) -> Expr {
        self.solver.apply(op, a, k as u128)
    }

    /// Branches on a comparison with a constant.
    pub fn is(&mut self, a: Expr, op: Op, k: i128) -> bool {
        let k = self.solver.constant(self.solver.width(a), k as u128);
        self.compare(a, op, k)
    }

    /// Branches on a comparison.
    pub fn compare(&mut self, a: Expr, op: Op, b: Expr) -> bool {
        let condition = self.solver.binary(op, a, b);
        let truth = self.solver.value(condition) == 1;
        let opposite = self.solver.not(condition);
        let taken = if truth { condition } else { opposite };
        let other = if truth { opposite } else { condition };
        self.branches += 1;
        if self.branches > self.shared {
            match self.solver.solve(&[other], Concretisations::Keep) {
                Answer::Sat(changes) => {
                    let mut input = self.input.to_vec();
                    for (byte, value) in changes {
                        input[byte.offset as usize] = value;
                    }
                    self.pending.push((input, self.branches));
                }
                answer => assert_eq!(answer, Answer::Unsat),
            }
        }
        self.solver.assume(taken);
        truth
    }

    /// Asserts that `bytes` bytes at `offset` cannot reach past `size`.
    pub fn access(&mut self, offset: Expr, bytes: i128, size: Expr) {
        let end = self.with(Op::Add, offset, bytes);
        let violation = self.binary(Op::Ult, size, end);
        if self.branches >= self.shared {
            let answer = self.solver.solve(&[violation], Concretisations::Keep);
            assert_eq!(answer, Answer::Unsat);
        }
    }

    /// Reads a table of constants.
    pub fn look_up(&mut self, index: Expr, width: u32, entries: &[u32]) -> Expr {
        let entry = |&value: &u32| self.solver.constant(width, value.into());
        let mut operands = vec![index];
        operands.extend(entries.iter().map(entry));
        let entry = self.solver.operation(Op::Table, width, 0, &operands);
        entry.expect("the entries have one width")
    }
}
