//! Models stay near the current values.

use ucsan_runtime::abi::Op;
use ucsan_solver::{Answer, Byte, Mode, Pins, Solver};

#[test]
fn a_count_grows_by_one() {
    let mut solver = Solver::new(Mode::Auto);
    let first = Byte {
        object: 1,
        offset: 0,
    };
    let (n, zero) = (solver.input(first, 4, 0), solver.constant(32, 0));
    let goal = solver.binary(Op::Slt, zero, n);
    assert_eq!(
        solver.solve(&[goal], Pins::Keep),
        Answer::Sat(vec![(first, 1)])
    );
    let opposite = solver.not(goal);
    solver.assume(opposite);
    assert_eq!(solver.solve(&[goal], Pins::Keep), Answer::Unsat);
}
