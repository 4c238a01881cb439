//! No trace makes the search panic, whatever the program wrote over it. `UCSAN_FUZZ_CASES` makes the
//! test run for longer.

use std::sync::atomic::AtomicBool;
use std::time::Duration;

use fastrand::Rng;
use ucsan_model::FunctionId;
use ucsan_runtime::abi::{
    self, EventKind, ExprRecord, InputRecord, Op, Outcome, Source, evaluate, mask,
};
use ucsan_solver::{Mode, Solver};

use super::analyse::Analyser;
use super::engine::Engine;
use super::job::Job;
use crate::campaign::Campaign;
use crate::executor::{RawInput, Trace, limits};
use crate::symbolic::path::PathBuilder;
use crate::target::Target;
use crate::target::tests::program;
use crate::task::Task;

struct Records {
    outcome: Outcome,
    nodes: Vec<ExprRecord>,
    events: Vec<abi::Event>,
    inputs: Vec<InputRecord>,
}

impl Records {
    fn push(&mut self, op: Op, width: u32, operands: [u32; 3], value: u128) -> u32 {
        self.nodes.push(ExprRecord {
            value: value & mask(width),
            operands,
            op: op as u8,
            width: width as u8,
            flags: 0,
        });
        self.nodes.len() as u32 - 1
    }

    fn apply(&mut self, op: Op, a: u32, b: u32) -> u32 {
        let width = if op.is_comparison() { 1 } else { 64 };
        let [x, y] = [a, b].map(|label| self.nodes[label as usize].value);
        self.push(op, width, [a, b, 0], evaluate(op, 64, width, x, y))
    }

    /// What a run with all-zero input might leave.
    fn sound(rng: &mut Rng) -> Self {
        let record = |index| {
            let source = Source::new(abi::Origin::Parameter, index, 0);
            InputRecord {
                source,
                key: source.key(),
                low: 0,
                high: 32,
            }
        };
        // SAFETY: it holds only integers.
        let mut outcome: Outcome = unsafe { std::mem::zeroed() };
        (outcome.ending, outcome.code, outcome.pointer) = (rng.u8(..6), rng.u8(120..160), 1);
        let mut records = Self {
            outcome,
            nodes: vec![ExprRecord::default()],
            events: Vec::new(),
            inputs: (0..3).map(record).collect(),
        };
        for _ in 0..rng.usize(1..12) {
            let input = records.push(Op::Input, 64, [rng.u32(..3), rng.u32(..4) * 8, 0], 0);
            records.nodes[input as usize].flags = rng.u16(..8);
            let [a, b] = [(); 2].map(|()| records.push(Op::Const, 64, [0; 3], rng.u128(..9)));
            let term = records.apply([Op::Add, Op::Sub, Op::Xor][rng.usize(..3)], input, a);
            let test = records.apply([Op::Eq, Op::Ult, Op::Sle][rng.usize(..3)], term, b);
            let kinds = EventKind::ALL;
            let kind = kinds[rng.usize(..kinds.len() * 2).saturating_sub(kinds.len())];
            let labels = match kind {
                EventKind::Bounds => [term, a, b],
                EventKind::Concretise | EventKind::Dereference => [input, 0, 0],
                _ => [test, 0, 0],
            };
            let taken = records.nodes[test as usize].value as u8;
            records.events.push(abi::Event {
                site: rng.u64(1..3),
                labels,
                kind: kind as u8,
                taken,
                detail: rng.u8(..3),
                loops: rng.u8(..2),
            });
        }
        records
    }

    fn scribble(&mut self, rng: &mut Rng) {
        fn over<T>(items: &mut [T], rng: &mut Rng) {
            let at = rng.usize(..size_of_val(items));
            let value = [rng.u8(..), rng.u8(..40), 0x80, 0xff][rng.usize(..4)];
            // SAFETY: these records hold only integers, and the byte lies within them.
            unsafe { items.as_mut_ptr().cast::<u8>().add(at).write(value) };
        }
        match rng.u8(..6) {
            0 => over(std::slice::from_mut(&mut self.outcome), rng),
            1 => over(&mut self.inputs, rng),
            2 => over(&mut self.events, rng),
            _ => over(&mut self.nodes, rng),
        }
    }
}

#[test]
fn no_trace_panics() {
    let program = program();
    let task = Task {
        budget: Duration::from_secs(2),
        ..Task::new(FunctionId::new(0, 0))
    };
    let cases = std::env::var("UCSAN_FUZZ_CASES").map_or(3000, |text| text.parse().unwrap());
    let cancel = AtomicBool::new(false);
    let mut builder = PathBuilder::new(Solver::new(Mode::Fast), Vec::new());
    let mut refused = 0;
    let mut expanded = 0;
    for case in 0..cases {
        let mut rng = Rng::with_seed(case);
        let mut records = Records::sound(&mut rng);
        (0..rng.u8(..8)).for_each(|_| records.scribble(&mut rng));
        let campaign = Campaign::new(
            Target::new(&program, &task).unwrap(),
            crate::Resources::minimal(&cancel),
        );
        let engine = Engine::new(&campaign);
        let mut analyser = Analyser::new(&engine, builder);
        let job = Job::root(RawInput::default(), limits::first(&task));
        let trace = Trace::new(
            &records.outcome,
            &records.nodes,
            &records.events,
            &records.inputs,
        );
        refused += u64::from(
            trace.is_none_or(|trace| analyser.analyse(job, trace, engine.generation()).is_err()),
        );
        expanded += u64::from(!analyser.updates.jobs.is_empty());
        builder = analyser.builder;
    }
    assert!(
        refused > cases / 20 && expanded > cases / 4,
        "{refused} {expanded}"
    );
}
