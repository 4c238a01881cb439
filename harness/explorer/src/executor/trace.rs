//! What one run left in shared memory. Explored code can write over it, so nothing here is trusted.

use ucsan_runtime::abi::{
    self, Code, Event, EventKind, ExprRecord, InputRecord, Loss, Op, Origin, Outcome, Source,
};
use ucsan_solver::Byte;

use crate::outcome::Ending;

#[derive(Clone, Copy)]
pub(crate) struct Trace<'a> {
    pub outcome: &'a Outcome,
    pub ending: abi::Ending,
    pub nodes: &'a [ExprRecord],
    pub events: &'a [Event],
    pub inputs: &'a [InputRecord],
}

/// The trace makes no sense, so the program must have written over it.
#[derive(Debug)]
pub(crate) struct Damaged;

/// An event that says something about the input.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub kind: EventKind,
    pub event: Event,
    /// Its index among all events.
    pub position: u32,
}

/// A node that is input as it came.
#[derive(Clone, Copy)]
pub(crate) struct InputNode {
    pub label: u32,
    pub node: ExprRecord,
    pub source: Source,
    pub first: Byte,
}

impl Step {
    /// Whether the run could have gone on either way.
    pub fn is_decision(&self) -> bool {
        matches!(self.kind, EventKind::Branch | EventKind::Choice)
    }

    pub fn is_check(&self) -> bool {
        matches!(self.kind, EventKind::Check | EventKind::Bounds)
    }

    /// Whether it is a check that held, so that its other outcome is a fault.
    pub fn is_passed_check(&self) -> bool {
        self.is_check() && self.taken()
    }

    pub fn taken(&self) -> bool {
        self.event.taken != 0
    }
}

impl InputNode {
    pub fn bytes(&self) -> u32 {
        u32::from(self.node.width) / 8
    }

    /// The name of the object behind it, if it is a pointer.
    pub fn pointee(&self) -> Source {
        Source::new(Origin::Pointee, self.first.object, self.first.offset)
    }

    pub fn has(&self, flag: u16) -> bool {
        self.node.flags & flag != 0
    }

    pub fn is_pointer(&self) -> bool {
        self.has(ExprRecord::POINTER) && self.bytes() == 8
    }

    /// Its value in the run, if it is a pointer.
    pub fn address(&self) -> u64 {
        self.node.value as u64
    }
}

impl<'a> Trace<'a> {
    pub fn new(
        outcome: &'a Outcome,
        nodes: &'a [ExprRecord],
        events: &'a [Event],
        inputs: &'a [InputRecord],
    ) -> Option<Self> {
        let ending = abi::Ending::from_number(outcome.ending)?;
        let is_known = |event: &Event| EventKind::from_number(event.kind).is_some();
        events.iter().all(is_known).then_some(Self {
            outcome,
            ending,
            nodes,
            events,
            inputs,
        })
    }

    pub fn events_of(&self, kind: EventKind) -> impl Iterator<Item = &'a Event> {
        let events = self.events.iter();
        events.filter(move |event| event.kind == kind as u8)
    }

    pub fn steps(&self) -> impl Iterator<Item = Step> {
        (0..).zip(self.events).filter_map(|(position, &event)| {
            match EventKind::from_number(event.kind)? {
                EventKind::Cover | EventKind::Lost | EventKind::Stub => None,
                kind => Some(Step {
                    kind,
                    event,
                    position,
                }),
            }
        })
    }

    #[inline]
    pub fn node(&self, label: u32) -> Result<(Op, ExprRecord), Damaged> {
        let node = *self.nodes.get(label as usize).ok_or(Damaged)?;
        if label == 0 || !(1..=128).contains(&node.width) {
            return Err(Damaged);
        }
        Ok((Op::from_number(node.op).ok_or(Damaged)?, node))
    }

    pub fn constant(&self, label: u32) -> Option<u128> {
        let (op, node) = self.node(label).ok()?;
        (op == Op::Const).then_some(node.value)
    }

    pub fn input(&self, label: u32) -> Option<InputNode> {
        let (Op::Input, node) = self.node(label).ok()? else {
            return None;
        };
        let record = self.inputs.get(node.operands[0] as usize)?;
        let offset = node.operands[1] as i32;
        (node.width % 8 == 0 && offset.unsigned_abs() < 1 << 30).then_some(InputNode {
            label,
            node,
            source: record.source,
            first: Byte::new(record.key, offset),
        })
    }

    pub fn input_nodes(&self) -> impl Iterator<Item = InputNode> {
        (1..self.nodes.len() as u32).filter_map(|label| self.input(label))
    }

    pub fn pointers(&self) -> impl Iterator<Item = InputNode> {
        let flagged = (0..)
            .zip(self.nodes)
            .filter(|(_, node)| node.flags & ExprRecord::POINTER != 0);
        let inputs = flagged.filter_map(|(label, _)| self.input(label));
        inputs.filter(InputNode::is_pointer)
    }

    /// The records of what could follow the terminators of strings.
    pub fn tails(&self) -> impl Iterator<Item = &'a InputRecord> {
        let inputs = self.inputs.iter();
        inputs.filter(|record| record.source.origin == Origin::Tail as u32)
    }

    /// How a run ended, and its code, if a pointer with no object is null for good.
    pub fn result(&self) -> (Ending, u8) {
        let code = self.outcome.code;
        match self.ending {
            abi::Ending::Returned => (Ending::Returned, 0),
            abi::Ending::Exited => (Ending::Exited, code),
            abi::Ending::Stopped if Code::from_number(code).is_some_and(Code::is_bug) => {
                (Ending::Bug, code)
            }
            abi::Ending::Stopped if Code::from_number(code).is_some() => (Ending::Limit, code),
            abi::Ending::Unrealised => (Ending::Bug, Code::NullDereference as u8),
            abi::Ending::Discarded => (Ending::Limit, Code::AssumptionFalse as u8),
            abi::Ending::Stopped | abi::Ending::Unknown => (Ending::Limit, Code::Timeout as u8),
        }
    }

    /// What it costs to label the input that the run touched, in steps. One copy of a long buffer
    /// can take longer than all the decisions of a run.
    pub fn labelling_cost(&self) -> u32 {
        const BYTES_PER_STEP: u32 = 8;
        let touched = self
            .inputs
            .iter()
            .map(|record| record.high.abs_diff(record.low));
        touched.fold(0, u32::saturating_add).min(1 << 24) / BYTES_PER_STEP
    }

    /// Whether the trace ran out of room, which closed it or ended the run.
    pub fn is_full(&self) -> bool {
        let mut losses = self.events_of(EventKind::Lost);
        losses.any(|event| event.detail == Loss::TraceFull as u8)
    }

    /// The site that ended the run and the calls that led there, innermost first.
    pub fn stack(&self) -> &'a [u64] {
        let stack = until_zero(&self.outcome.stack);
        if self.outcome.code != Code::StackExhaustion as u8 {
            return stack;
        }
        // A cycle of calls may run out of stack at any of them, and is the same bug at each.
        let recurs = |&index: &usize| stack[index + 1..].contains(&stack[index]);
        let first = (0..stack.len())
            .filter(recurs)
            .min_by_key(|&index| stack[index]);
        &stack[first.unwrap_or(0)..]
    }
}

pub(crate) fn until_zero(sites: &[u64]) -> &[u64] {
    sites.split(|&site| site == 0).next().unwrap_or_default()
}
