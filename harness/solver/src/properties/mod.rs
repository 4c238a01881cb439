//! Seeded property tests. `UCSAN_SOLVER_CASES=100` runs a hundred times as many cases.

mod program;

use std::time::Duration;

use ucsan_runtime::abi::Op;
use z3::SatResult;
use z3::ast::{Ast, BV};

use crate::facts::Facts;
use crate::graph::{Byte, Graph};
use crate::smt::number::number;
use crate::{Answer, Concretisations, Mode, Solver, Tier};
use program::{Flavour, INPUT_BYTES, Input, Program};

const FLAVOURS: [Flavour; 4] = [
    Flavour::Any,
    Flavour::Linear,
    Flavour::Bitwise,
    Flavour::Float,
];

fn programs(usual: u64) -> impl Iterator<Item = (u64, Program)> {
    let factor = std::env::var("UCSAN_SOLVER_CASES").ok();
    let seeds = 0..usual * factor.and_then(|text| text.parse().ok()).unwrap_or(1);
    seeds.map(|seed| (seed, Program::new(seed, FLAVOURS[seed as usize % 4])))
}

#[test]
fn the_evaluator_agrees_with_z3() {
    for (seed, mut program) in programs(300) {
        program.condition(3);
        let input = program.input();
        let bytes = input.map(|byte| number(8, byte.into()));
        let steps = program.terms(&bytes).into_iter().zip(program.run(&input));
        for (index, (term, value)) in steps.enumerate() {
            let expected = number(program.steps[index].width, value);
            // Z3 leaves the bits of a NaN open, and then the two are only not known to differ.
            let equal = term.bits().eq(expected).simplify().as_bool();
            let place = format!("seed {seed}, step {index}");
            assert_ne!(equal, Some(false), "{place}");
            assert!(equal.is_some() || seed % 4 == 3, "{place}");
        }
    }
}

#[test]
fn simplified_expressions_keep_their_values_ranges_and_facts() {
    for (seed, mut program) in programs(3000) {
        (0..4).for_each(|_| _ = program.condition(4));
        let mut solver = Solver::new(Mode::Fast);
        let mut facts = Facts::default();
        for _ in 0..8 {
            let input = program.input();
            let built = program.build(&mut solver, &input);
            let steps = built.into_iter().zip(program.run(&input));
            for (index, (e, value)) in steps.enumerate() {
                let place = || format!("seed {seed}, step {index} of {:#?}", program.steps);
                assert_eq!(solver.value(e), value, "{}", place());
                if solver.width(e) <= 64 {
                    assert!(solver.graph.range(e).contains(value as u64), "{}", place());
                }
                if solver.width(e) == 1 {
                    let mut facts = facts.of(&mut solver.graph, e).iter();
                    let hold = facts.all(|fact| fact.set.contains(solver.value(fact.term) as u64));
                    assert_eq!(hold, value == 1, "{}", place());
                }
            }
        }
    }
}

#[test]
fn a_value_that_is_stored_as_bytes_is_loaded_as_itself() {
    let mut graph = Graph::default();
    let [a, b] = [0, 8].map(|offset| graph.input(Byte { object: 0, offset }, 1));
    let word = graph.input(Byte::new(1, 0), 4);
    let [wide_a, wide_b] = [a, b].map(|e| graph.unary(Op::ZExt, e, 32));
    let values = [
        word,
        wide_a,
        graph.unary(Op::SExt, a, 32),
        graph.binary(Op::Add, wide_a, wide_b),
        graph.binary(Op::Mul, word, wide_b),
    ];
    for value in values {
        let bytes = [0, 8, 16, 24].map(|low| graph.extract(value, low, 8));
        let loaded = bytes
            .into_iter()
            .reduce(|low, high| graph.concat(high, low));
        assert_eq!(loaded, Some(value));
    }
}

/// Z3, on programs as they were written.
struct Oracle {
    solver: z3::Solver,
    bytes: Vec<BV>,
}

impl Oracle {
    fn new() -> Self {
        let solver = z3::Solver::new();
        let mut params = z3::Params::new();
        params.set_u32("rlimit", 100_000);
        solver.set_params(&params);
        let bytes = (0..INPUT_BYTES).map(|_| BV::fresh_const("b", 8)).collect();
        Self { solver, bytes }
    }

    /// An input that gives steps their `wanted` values, if a bounded effort finds one.
    fn solve(&self, program: &Program, wanted: &[(usize, u128)]) -> Option<Input> {
        let terms = program.terms(&self.bytes);
        self.solver.push();
        for &(step, value) in wanted {
            self.solver.assert(terms[step].bits().eq(number(1, value)));
        }
        let model =
            (self.solver.check() == SatResult::Sat).then(|| self.solver.get_model().unwrap());
        self.solver.pop(1);
        let byte = |model: &z3::Model, i: usize| model.eval(&self.bytes[i], true)?.as_u64();
        model.map(|model| std::array::from_fn(|i| byte(&model, i).unwrap() as u8))
    }
}

fn satisfies(program: &Program, input: &Input, wanted: &[(usize, u128)]) -> bool {
    let values = program.run(input);
    wanted.iter().all(|&(step, value)| values[step] == value)
}

/// A solver for each tier on its own, and one for all but Z3.
fn solvers() -> Vec<Solver> {
    let bit = |tier| 1 << tier as u32;
    // The cache needs a tier to learn from.
    let alone = |&tier| match tier {
        Tier::Cache => bit(tier) | bit(Tier::Bits),
        _ => bit(tier),
    };
    let solver = |tiers| {
        let mut solver = Solver::new(Mode::Auto);
        solver.tiers = tiers;
        solver.set_timeout(Duration::from_millis(100));
        solver
    };
    let choices = Tier::ALL.iter().map(alone).chain([Mode::Fast.tiers()]);
    choices.map(solver).collect()
}

/// Asks `solver` for the other side of each branch of one run.
fn flip_each(solver: &mut Solver, program: &Program, input: &Input, path: &[usize]) -> Vec<Answer> {
    let built = program.build(solver, input);
    let values = program.run(input);
    let flip = |&step: &usize| {
        let sides = [solver.not(built[step]), built[step]];
        let answer = solver.solve(&[sides[1 - values[step] as usize]], Concretisations::Keep);
        solver.assume(sides[values[step] as usize]);
        answer
    };
    path.iter().map(flip).collect()
}

/// Every model is run on the program as written. A refutation must agree with the other tiers,
/// and with Z3.
#[test]
fn each_tier_agrees_with_z3() {
    let oracle = Oracle::new();
    let mut solvers = solvers();
    for (seed, mut program) in programs(48) {
        let path: Vec<usize> = (0..10).map(|i| program.condition(1 + i % 3)).collect();
        let mut next = program.input();
        // The second run shares the graph and the cache with the first, but has other values.
        for _ in 0..2 {
            let input = next;
            let values = program.run(&next);
            let with_z3 = seed % 16 < 3 || seed % 64 == 3;
            let chosen = solvers
                .iter_mut()
                .filter(|s| with_z3 || s.tiers != Mode::Z3.tiers());
            let answers: Vec<_> = chosen
                .map(|s| flip_each(s, &program, &input, &path))
                .collect();
            for (at, &step) in path.iter().enumerate() {
                let mut wanted: Vec<_> = path[..at].iter().map(|&i| (i, values[i])).collect();
                wanted.push((step, 1 - values[step]));
                let answers: Vec<&Answer> = answers.iter().map(|each| &each[at]).collect();
                let place = format!("seed {seed}, branch {at}: {answers:?}");
                let refuted = answers.contains(&&Answer::Unsat);
                for answer in answers {
                    if let Answer::Sat(changes) = answer {
                        next = changed(input, changes);
                        assert!(!refuted && satisfies(&program, &next, &wanted), "{place}");
                    }
                }
                if refuted && (with_z3 || program.flavour != Flavour::Float) {
                    // Only the bits of a NaN can make Z3's model fail when it is run.
                    let spurious = |found| {
                        program.flavour == Flavour::Float && !satisfies(&program, &found, &wanted)
                    };
                    let found = oracle.solve(&program, &wanted);
                    assert!(found.is_none_or(spurious), "{place}");
                }
            }
        }
    }
    for (&tier, solver) in Tier::ALL.iter().zip(&solvers) {
        let counts = solver.statistics().of(tier);
        let finds = !matches!(tier, Tier::Direct | Tier::Ranges);
        let refutes = !matches!(tier, Tier::Invert | Tier::Search);
        assert!(!finds || counts.sat > 5, "{tier:?}: {counts:?}");
        assert!(!refutes || counts.unsat > 5, "{tier:?}: {counts:?}");
    }
}

fn changed(mut input: Input, changes: &[(Byte, u8)]) -> Input {
    for &(byte, value) in changes {
        let old = std::mem::replace(&mut input[byte.offset as usize], value);
        assert_ne!(old, value);
    }
    input
}
