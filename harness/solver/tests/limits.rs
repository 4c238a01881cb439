//! Deep expressions, long paths, concretisations and queries that are too hard.

use std::time::Duration;

use ucsan_runtime::abi::Op::*;
use ucsan_solver::{Answer, Byte, Concretisations, Expr, Mode, Solver, Tier};

fn byte(offset: i32) -> Byte {
    Byte { object: 0, offset }
}

fn solve(solver: &mut Solver, goals: &[Expr]) -> Answer {
    solver.solve(goals, Concretisations::Keep)
}

/// A goal that asks for the factors of a product of two 64-bit numbers.
fn factoring(solver: &mut Solver) -> Expr {
    let [p, q] = [0, 8].map(|offset| {
        let input = solver.input(byte(offset), 8, 2);
        solver.unary(ZExt, input, 128)
    });
    let both = solver.binary(Mul, p, q);
    solver.apply(Eq, both, 0xffff_ffff_ffff_ffc5 * 0xc000_0000_0000_0011)
}

/// A solver whose timeout no test comes near.
fn patient(mode: Mode) -> Solver {
    let mut solver = Solver::new(mode);
    solver.set_timeout(Duration::from_secs(60));
    solver
}

#[test]
fn a_chain_of_100_000_nodes_needs_no_stack() {
    for mode in [Mode::Fast, Mode::Z3] {
        let mut solver = patient(mode);
        let mut sum = solver.constant(32, 0);
        for i in 0..50_000 {
            let input = solver.input(byte(i % 1000), 1, 0);
            let term = solver.unary(ZExt, input, 32);
            let scaled = solver.apply(Mul, sum, 31);
            sum = solver.binary(Add, scaled, term);
        }
        assert_eq!(solver.value(sum), 0);
        assert_eq!(solver.inputs_of(sum).len(), 1000);
        let goal = solver.apply(Ne, sum, 0);
        let formula = solver.export(&[goal]);
        assert_eq!(solver.import(&formula, &|_| 0), Ok(vec![goal]));
        match solve(&mut solver, &[goal]) {
            Answer::Sat(changes) => assert_eq!(changes.len(), 1),
            answer => assert_eq!((mode, answer), (Mode::Z3, Answer::Unknown)),
        }
    }
}

#[test]
fn thousands_of_cases_of_one_variable_are_one_set() {
    let mut solver = patient(Mode::Fast);
    let x = solver.input(byte(0), 4, 1);
    let mut any = solver.constant(1, 0);
    for case in 0..4000 {
        let equal = solver.apply(Eq, x, 3 * case);
        assert!(matches!(solve(&mut solver, &[equal]), Answer::Sat(_)));
        let different = solver.not(equal);
        solver.assume(different);
        any = solver.binary(Or, any, equal);
    }
    assert_eq!(solve(&mut solver, &[any]), Answer::Unsat);
    assert_eq!(solver.statistics().of(Tier::Sets).queries(), 4001);
}

#[test]
fn a_string_is_given_a_length_and_made_equal_to_another() {
    let mut solver = patient(Mode::Fast);
    let text = b"a string that is longer than any search would stumble on";
    let [mut length, mut order] = [text.len() as u128, 0].map(|k| solver.constant(32, k));
    for (i, &expected) in text.iter().enumerate().rev() {
        let input = solver.input(byte(i as i32), 1, 0);
        let c = solver.unary(ZExt, input, 32);
        let end = solver.apply(Eq, c, 0);
        let here = solver.constant(32, i as u128);
        length = solver.ite(end, here, length);
        let difference = solver.apply(Sub, c, expected.into());
        let differs = solver.apply(Ne, difference, 0);
        order = solver.ite(differs, difference, order);
    }
    let long = solver.apply(Eq, length, 40);
    let equal = solver.apply(Eq, order, 0);
    let ones = (0..40).map(|i| (byte(i), 1)).collect();
    assert_eq!(solve(&mut solver, &[long]), Answer::Sat(ones));
    let copy = (0..).map(byte).zip(*text).collect();
    assert_eq!(solve(&mut solver, &[equal]), Answer::Sat(copy));
    assert_eq!(solve(&mut solver, &[long, equal]), Answer::Unsat);
    assert_eq!(solver.statistics().of(Tier::Bits).queries(), 0);
}

#[test]
fn concretisations_can_be_dropped() {
    let mut solver = patient(Mode::Fast);
    let [x, y] = [0, 4].map(|offset| solver.input(byte(offset), 4, 0));
    let fixed = solver.apply(Eq, y, 0);
    let order = solver.binary(Ule, x, y);
    solver.concretise(fixed);
    solver.assume(order);
    let goal = solver.apply(Eq, x, 2);
    // The second time, the answer comes from the cache.
    for _ in 0..2 {
        assert_eq!(solve(&mut solver, &[goal]), Answer::Unsat);
        assert!(solver.concretisations_mattered());
        let changes = vec![(byte(0), 2), (byte(4), 2)];
        assert_eq!(
            solver.solve(&[goal], Concretisations::Drop),
            Answer::Sat(changes)
        );
    }
    let disorder = solver.not(order);
    assert_eq!(solve(&mut solver, &[disorder]), Answer::Unsat);
    assert!(!solver.concretisations_mattered());
}

#[test]
fn factoring_ends_at_the_timeout() {
    let mut solver = Solver::new(Mode::Auto);
    solver.set_timeout(Duration::from_millis(200));
    let goal = factoring(&mut solver);
    assert_eq!(solve(&mut solver, &[goal]), Answer::Unknown);
    assert_eq!(solve(&mut solver, &[goal]), Answer::Unknown);
    assert_eq!(solver.statistics().of(Tier::Cache).unknown, 1);
}

#[test]
fn z3_stops_in_every_thread_and_answers_rightly_afterwards() {
    let work = || {
        let mut solver = Solver::new(Mode::Z3);
        for round in 0..40 {
            solver.begin_path();
            let hard = factoring(&mut solver);
            solver.set_timeout(Duration::from_micros(500 * round));
            assert_eq!(solve(&mut solver, &[hard]), Answer::Unknown);

            solver.set_timeout(Duration::from_secs(60));
            let x = solver.input(byte(16), 1, 0);
            let square = solver.binary(Mul, x, x);
            let impossible = solver.apply(Eq, square, 2);
            assert_eq!(solve(&mut solver, &[impossible]), Answer::Unsat);
            let possible = solver.apply(Eq, square, 9);
            let answer = solve(&mut solver, &[possible]);
            assert!(matches!(answer, Answer::Sat(_)), "{answer:?}");
        }
    };
    std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(work)).map(drop));
}

#[test]
fn answers_stay_right_when_old_expressions_are_dropped() {
    let mut solver = patient(Mode::Fast);
    for run in 0..100_000 {
        solver.begin_path();
        let x = solver.input(byte(0), 4, run);
        let goal = solver.apply(Eq, x, run ^ 1);
        let changes = vec![(byte(0), run as u8 ^ 1)];
        assert_eq!(solve(&mut solver, &[goal]), Answer::Sat(changes));
    }
}

#[test]
fn a_pointer_that_stays_below_its_end_proves_the_length() {
    let mut solver = patient(Mode::Fast);
    let start = solver.input(byte(0), 8, 4096);
    let length = solver.input(byte(8), 8, 500);
    let end = solver.binary(Add, start, length);
    for i in 0..300 {
        let pointer = solver.apply(Add, start, i);
        let below = solver.binary(Ult, pointer, end);
        solver.assume(below);
        let overflow = solver.apply(Ule, length, i);
        assert_eq!(solve(&mut solver, &[overflow]), Answer::Unsat);
    }
    assert_eq!(solver.statistics().of(Tier::Bits).queries(), 0);
}
