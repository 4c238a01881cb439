//! Models stay near the current values.

use ucsan_runtime::abi::Op;
use ucsan_solver::{Answer, Byte, Concretisations, Mode, Solver};

#[test]
fn a_count_grows_by_one() {
    let mut solver = Solver::new(Mode::Auto);
    let first = Byte::new(1, 0);
    let n = solver.input(first, 4, 0);
    let zero = solver.constant(32, 0);
    let goal = solver.binary(Op::Slt, zero, n);
    let answer = solver.solve(&[goal], Concretisations::Keep);
    assert_eq!(answer, Answer::Sat(vec![(first, 1)]));
    let opposite = solver.not(goal);
    solver.assume(opposite);
    assert_eq!(solver.solve(&[goal], Concretisations::Keep), Answer::Unsat);
}

#[test]
fn a_cost_is_minimised() {
    let mut solver = Solver::new(Mode::Auto);
    let [x, y] = [0, 1].map(|offset| solver.input(Byte { object: 1, offset }, 1, 200));
    let goal = solver.binary(Op::Ult, x, y);
    let least = solver.constant(8, 41);
    let floor = solver.binary(Op::Ule, least, x);
    solver.assume(floor);
    let Answer::Sat(changes) = solver.minimise(&[goal], y, Concretisations::Keep) else {
        panic!("the goal can be met");
    };
    let values: Vec<u8> = changes.iter().map(|change| change.1).collect();
    assert_eq!(values, [41, 42]);
}
