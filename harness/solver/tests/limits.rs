//! Deep expressions, long paths, concretisations and queries that are too hard.

use std::time::Duration;

use ucsan_runtime::abi::Op::{self, *};
use ucsan_solver::{Answer, Byte, Concretisations, Expr, Mode, Solver, Tier};

fn byte(offset: i32) -> Byte {
    Byte { object: 0, offset }
}

fn with(solver: &mut Solver, op: Op, a: Expr, k: u128) -> Expr {
    let k = solver.constant(solver.width(a), k);
    solver.binary(op, a, k)
}

fn fast() -> Solver {
    let mut solver = Solver::new(Mode::Fast);
    solver.set_timeout(Duration::from_secs(60));
    solver
}

#[test]
fn a_chain_of_100_000_nodes_needs_no_stack() {
    for mode in [Mode::Fast, Mode::Z3] {
        let mut solver = Solver::new(mode);
        solver.set_timeout(Duration::from_secs(60));
        let mut sum = solver.constant(32, 0);
        for i in 0..50_000 {
            let input = solver.input(byte(i % 1000), 1, 0);
            let (term, scaled) = (
                solver.unary(ZExt, input, 32),
                with(&mut solver, Mul, sum, 31),
            );
            sum = solver.binary(Add, scaled, term);
        }
        assert_eq!(solver.value(sum), 0);
        assert_eq!(solver.inputs_of(sum).len(), 1000);
        let goal = with(&mut solver, Ne, sum, 0);
        let formula = solver.export(&[goal]);
        assert_eq!(solver.import(&formula, &|_| 0), Ok(vec![goal]));
        match solver.solve(&[goal], Concretisations::Keep) {
            Answer::Sat(changes) => assert_eq!(changes.len(), 1),
            answer => assert_eq!((mode, answer), (Mode::Z3, Answer::Unknown)),
        }
    }
}

#[test]
fn thousands_of_cases_of_one_variable_are_one_set() {
    let mut solver = fast();
    let x = solver.input(byte(0), 4, 1);
    let mut any = solver.constant(1, 0);
    for case in 0..4000 {
        let equal = with(&mut solver, Eq, x, 3 * case);
        assert!(matches!(
            solver.solve(&[equal], Concretisations::Keep),
            Answer::Sat(_)
        ));
        let different = solver.not(equal);
        solver.assume(different);
        any = solver.binary(Or, any, equal);
    }
    assert_eq!(solver.solve(&[any], Concretisations::Keep), Answer::Unsat);
    assert_eq!(solver.statistics().of(Tier::Sets).queries(), 4001);
}

#[test]
fn a_string_is_given_a_length_and_made_equal_to_another() {
    let (mut solver, text) = (
        fast(),
        b"a string that is longer than any search would stumble on",
    );
    let [mut length, mut order] = [text.len() as u128, 0].map(|k| solver.constant(32, k));
    for (i, &expected) in text.iter().enumerate().rev() {
        let input = solver.input(byte(i as i32), 1, 0);
        let c = solver.unary(ZExt, input, 32);
        let (end, here) = (with(&mut solver, Eq, c, 0), solver.constant(32, i as u128));
        length = solver.ite(end, here, length);
        let difference = with(&mut solver, Sub, c, expected.into());
        let differs = with(&mut solver, Ne, difference, 0);
        order = solver.ite(differs, difference, order);
    }
    let (long, equal) = (
        with(&mut solver, Eq, length, 40),
        with(&mut solver, Eq, order, 0),
    );
    let ones = (0..40).map(|i| (byte(i), 1)).collect();
    assert_eq!(
        solver.solve(&[long], Concretisations::Keep),
        Answer::Sat(ones)
    );
    let copy = (0..).map(byte).zip(*text).collect();
    assert_eq!(
        solver.solve(&[equal], Concretisations::Keep),
        Answer::Sat(copy)
    );
    assert_eq!(
        solver.solve(&[long, equal], Concretisations::Keep),
        Answer::Unsat
    );
    assert_eq!(solver.statistics().of(Tier::Bits).queries(), 0);
}

#[test]
fn concretisations_can_be_dropped() {
    let mut solver = fast();
    let [x, y] = [0, 4].map(|offset| solver.input(byte(offset), 4, 0));
    let (fixed, order) = (with(&mut solver, Eq, y, 0), solver.binary(Ule, x, y));
    solver.concretise(fixed);
    solver.assume(order);
    let goal = with(&mut solver, Eq, x, 2);
    // The second time, the answer comes from the cache.
    for _ in 0..2 {
        assert_eq!(solver.solve(&[goal], Concretisations::Keep), Answer::Unsat);
        assert!(solver.concretisations_mattered());
        let changes = vec![(byte(0), 2), (byte(4), 2)];
        assert_eq!(
            solver.solve(&[goal], Concretisations::Drop),
            Answer::Sat(changes)
        );
    }
    let disorder = solver.not(order);
    assert_eq!(
        solver.solve(&[disorder], Concretisations::Keep),
        Answer::Unsat
    );
    assert!(!solver.concretisations_mattered());
}

#[test]
fn factoring_ends_at_the_timeout() {
    let mut solver = Solver::new(Mode::Auto);
    solver.set_timeout(Duration::from_millis(200));
    let [p, q] = [0, 8].map(|offset| {
        let input = solver.input(byte(offset), 8, 2);
        solver.unary(ZExt, input, 128)
    });
    let product = solver.binary(Mul, p, q);
    let goal = with(
        &mut solver,
        Eq,
        product,
        0xffff_ffff_ffff_ffc5 * 0xc000_0000_0000_0011,
    );
    assert_eq!(
        solver.solve(&[goal], Concretisations::Keep),
        Answer::Unknown
    );
    assert_eq!(
        solver.solve(&[goal], Concretisations::Keep),
        Answer::Unknown
    );
    assert_eq!(solver.statistics().of(Tier::Cache).unknown, 1);
}

#[test]
fn z3_stops_in_every_thread_and_answers_rightly_afterwards() {
    let work = || {
        let mut solver = Solver::new(Mode::Z3);
        for round in 0..40 {
            solver.begin_path();
            let [p, q] = [0, 8].map(|offset| {
                let input = solver.input(byte(offset), 8, 2);
                solver.unary(ZExt, input, 128)
            });
            let product = solver.binary(Mul, p, q);
            let hard = 0xffff_ffff_ffff_ffc5 * 0xc000_0000_0000_0011;
            let hard = with(&mut solver, Eq, product, hard);
            solver.set_timeout(Duration::from_micros(500 * round));
            assert_eq!(
                solver.solve(&[hard], Concretisations::Keep),
                Answer::Unknown
            );

            solver.set_timeout(Duration::from_secs(60));
            let x = solver.input(byte(16), 1, 0);
            let square = solver.binary(Mul, x, x);
            let impossible = with(&mut solver, Eq, square, 2);
            assert_eq!(
                solver.solve(&[impossible], Concretisations::Keep),
                Answer::Unsat
            );
            let possible = with(&mut solver, Eq, square, 9);
            let answer = solver.solve(&[possible], Concretisations::Keep);
            assert!(matches!(answer, Answer::Sat(_)), "{answer:?}");
        }
    };
    std::thread::scope(|scope| [(); 3].map(|()| scope.spawn(work)).map(drop));
}

#[test]
fn answers_stay_right_when_old_expressions_are_dropped() {
    let mut solver = fast();
    for run in 0..100_000 {
        solver.begin_path();
        let x = solver.input(byte(0), 4, run);
        let goal = with(&mut solver, Eq, x, run ^ 1);
        let changes = vec![(byte(0), run as u8 ^ 1)];
        assert_eq!(
            solver.solve(&[goal], Concretisations::Keep),
            Answer::Sat(changes)
        );
    }
}

#[test]
fn a_pointer_that_stays_below_its_end_proves_the_length() {
    let mut solver = fast();
    let (start, length) = (
        solver.input(byte(0), 8, 4096),
        solver.input(byte(8), 8, 500),
    );
    let end = solver.binary(Add, start, length);
    for i in 0..300 {
        let pointer = with(&mut solver, Add, start, i);
        let below = solver.binary(Ult, pointer, end);
        solver.assume(below);
        let overflow = with(&mut solver, Ule, length, i);
        assert_eq!(
            solver.solve(&[overflow], Concretisations::Keep),
            Answer::Unsat
        );
    }
    assert_eq!(solver.statistics().of(Tier::Bits).queries(), 0);
}
