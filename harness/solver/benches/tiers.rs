//! One query that ends on each tier, and whole explorations of small programs.

#[path = "../tests/concolic/mod.rs"]
mod concolic;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use ucsan_runtime::abi::Op::*;
use ucsan_solver::{Byte, Concretisations, Expr, Mode, Solver, Tier};

/// Starts a path on which `x <= y <= z < 1000`, and gives a goal that `tier` is the first to answer.
/// A new `round` makes a goal that the cache has not seen.
fn goal(solver: &mut Solver, tier: Tier, round: u128) -> Expr {
    solver.begin_path();
    let object = if tier == Tier::Cache { 0 } else { round as u64 };
    let [x, y, z] = [0, 4, 8].map(|offset| solver.input(Byte { object, offset }, 4, 0));
    for condition in [
        solver.binary(Ule, x, y),
        solver.binary(Ule, y, z),
        solver.apply(Ult, z, 1000),
    ] {
        solver.assume(condition);
    }
    match tier {
        Tier::Direct => solver.binary(Ult, x, x),
        Tier::Sets | Tier::Z3 => solver.apply(Eq, z, 7),
        Tier::Ranges => {
            let square = solver.binary(Mul, z, z);
            solver.apply(Eq, square, 2_000_000)
        }
        Tier::Invert => solver.apply(Eq, x, 7),
        Tier::Order | Tier::Cache => solver.binary(Ult, z, x),
        Tier::Search => {
            let square = solver.binary(Mul, z, z);
            solver.apply(Eq, square, 49)
        }
        _ => {
            let either = solver.binary(Or, y, z);
            let differing = solver.binary(Xor, y, z);
            solver.binary(Ult, either, differing)
        }
    }
}

fn tiers(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tier");
    for &tier in Tier::ALL {
        let mut solver = Solver::new(match tier {
            Tier::Z3 => Mode::Z3,
            _ => Mode::Auto,
        });
        let mut round = 0;
        group.bench_function(tier.name(), |bencher| {
            bencher.iter(|| {
                round += 1;
                let goal = goal(&mut solver, tier, round);
                solver.solve(&[goal], Concretisations::Keep)
            });
        });
        let statistics = solver.statistics();
        let others = Tier::ALL.iter().filter(|&&other| other != tier);
        let elsewhere: u64 = others.map(|&other| statistics.of(other).queries()).sum();
        assert!(elsewhere <= 1, "{tier:?}: {statistics:?}");
    }
}

fn explorations(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("explore");
    group.sample_size(10);
    for program in concolic::programs::ALL {
        group.throughput(Throughput::Elements(program.paths as u64));
        group.bench_function(program.name, |bencher| {
            let solver = || Solver::new(Mode::Auto);
            bencher.iter(|| concolic::explore(&mut solver(), program.input_size, program.run));
        });
    }
}

criterion_group!(benches, tiers, explorations);
criterion_main!(benches);
