//! The last rung: Z3.

mod float;
mod term;

use std::time::Duration;

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::{Op, mask};
use z3::ast::{BV, Bool};
use z3::{Params, SatResult};

use crate::Answer;
use crate::graph::{Byte, Expr, Graph};
use term::{Term, number};

/// Asks Z3 for values near the current ones that make all `conditions` true.
pub(crate) fn solve(
    solver: &z3::Solver,
    graph: &Graph,
    conditions: &[Expr],
    timeout: Duration,
) -> Answer {
    let (mut terms, mut bytes) = (
        FxHashMap::<Expr, Term>::default(),
        FxHashMap::<Byte, BV>::default(),
    );
    let mut distances = Vec::new();
    for e in graph.reachable(conditions) {
        let node = graph.node(e);
        let term = match (node.op, graph.as_constant(e)) {
            (_, Some(value)) => Term::Bits(number(node.width(), value)),
            (Op::Input, _) => {
                let part = |i| {
                    bytes
                        .entry(graph.first_byte(e).plus(i))
                        .or_insert_with(|| BV::fresh_const("b", 8))
                        .clone()
                };
                let word = (0..node.width() / 8)
                    .map(part)
                    .reduce(|low, high| high.concat(low))
                    .expect("a byte");
                distances.push(word.bvsub(number(node.width(), graph.evaluate(&[e], &[])[0])));
                Term::Bits(word)
            }
            (op, _) => {
                let operands: Vec<&Term> = graph.operands(e).map(|e| &terms[&e]).collect();
                term::apply(op, node.width(), node.low_bit(), &operands)
            }
        };
        terms.insert(e, term);
    }
    let mut params = Params::new();
    params.set_u32("timeout", timeout.as_millis().clamp(1, 1 << 30) as u32);
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
    solver.push();
    conditions
        .iter()
        .for_each(|e| solver.assert(terms[e].truth()));
    let read = || {
        let model = solver.get_model()?;
        let value =
            |(&byte, term): (&Byte, &BV)| Some((byte, model.eval(term, true)?.as_u64()? as u8));
        bytes.iter().map(value).collect::<Option<Vec<_>>>()
    };
    let mut answer = match solver.check() {
        SatResult::Sat => read().map_or(Answer::Unknown, Answer::Sat),
        SatResult::Unsat => Answer::Unsat,
        SatResult::Unknown => Answer::Unknown,
    };
    for radius in [1u128, 16, 256, 65536] {
        if !matches!(answer, Answer::Sat(_)) {
            break;
        }
        let near = |d: &BV| {
            let width = d.get_size();
            d.bvadd(number(width, radius & mask(width)))
                .bvule(number(width, mask(width).min(2 * radius)))
        };
        let near: Vec<Bool> = distances.iter().map(near).collect();
        if solver.check_assumptions(&near) == SatResult::Sat {
            answer = read().map_or(answer, Answer::Sat);
            break;
        }
    }
    solver.pop(1);
    answer
}
