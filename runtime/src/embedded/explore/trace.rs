//! Writing a run's expressions and events to the memory that the explorer shares.

use core::cell::Cell;

use super::expr::Value;
use super::{calls, outcome, pointers, run, shared};
use crate::abi::{
    Code, Concretised, Event, EventKind, ExprRecord, InputRecord, Loss, MAX_EVENTS, MAX_INPUTS,
    MAX_NODES, Op, Outcome, Span,
};
use crate::cell::Static;
use crate::thread;

/// Where this run's records begin in the shared arrays, and how many it has written.
static NODES: Static<Span> = Static::new(Span::EMPTY);
static EVENTS: Static<Span> = Static::new(Span::EMPTY);
static INPUTS: Static<Span> = Static::new(Span::EMPTY);
static LAST_LOSS: Static<(u64, u8)> = Static::new((0, 0));

/// Starts a trace behind that of the batch's previous run. False if there is too little room.
pub fn begin(previous: Option<Outcome>) -> bool {
    let after = |span: Span| Span {
        start: span.start.saturating_add(span.length),
        length: 0,
    };
    let [nodes, events, inputs] = previous.map_or([Span::EMPTY; 3], |run| {
        [run.nodes, run.events, run.inputs].map(after)
    });
    NODES.set(Span { length: 1, ..nodes });
    EVENTS.set(events);
    INPUTS.set(inputs);
    LAST_LOSS.set((0, 0));
    nodes.start as usize + MAX_NODES <= shared::nodes().len()
        && events.start as usize + MAX_EVENTS <= shared::events().len()
        && inputs.start as usize + MAX_INPUTS <= shared::inputs().len()
}

/// Tells the explorer where the records so far are.
#[inline]
pub fn publish() {
    // All three cells are found before the first store, so that the outcome is looked up once.
    let nodes = outcome::nodes();
    let events = outcome::events();
    let inputs = outcome::inputs();
    nodes.set(NODES.get());
    events.set(EVENTS.get());
    inputs.set(INPUTS.get());
}

/// Takes the next record of a span, and returns its index in the run.
#[inline]
fn grow(span: &Static<Span>, limit: usize) -> u32 {
    let Span { start, length } = span.get();
    if length as usize >= limit {
        full();
    }
    span.set(Span {
        start,
        length: length + 1,
    });
    length
}

#[cold]
fn full() -> ! {
    let site = run::current_site();
    event_cell(EVENTS.get().length).set(Event {
        site,
        kind: EventKind::Lost as u8,
        detail: Loss::TraceFull as u8,
        ..Event::default()
    });
    EVENTS.set(Span {
        length: EVENTS.get().length + 1,
        ..EVENTS.get()
    });
    run::taint();
    run::stop(Code::Timeout, site)
}

#[inline]
pub fn has(label: u32) -> bool {
    label != 0 && label < NODES.get().length
}

#[inline]
fn node_cell(label: u32) -> &'static Cell<ExprRecord> {
    &shared::nodes()[(NODES.get().start + label) as usize]
}

#[inline]
pub fn node(label: u32) -> ExprRecord {
    node_cell(label).get()
}

#[inline]
pub fn op(label: u32) -> Op {
    Op::from_number(node(label).op).unwrap_or(Op::Const)
}

#[inline]
pub fn push(op: Op, width: u32, operands: [u32; 3], value: u128) -> u32 {
    let label = grow(&NODES, MAX_NODES);
    node_cell(label).set(ExprRecord {
        value,
        operands,
        op: op as u8,
        width: width as u8,
        flags: 0,
    });
    pointers::forget(label);
    label
}

/// Sets a flag of a node, and says whether that is news.
#[inline]
pub fn flag(label: u32, flag: u16) -> bool {
    let old = node(label);
    node_cell(label).set(ExprRecord {
        flags: old.flags | flag,
        ..old
    });
    old.flags & flag == 0
}

/// Notes that the program loaded this value, if it is input as it came.
#[inline]
pub fn mark_read(label: u32) {
    if flag(label, ExprRecord::READ) && op(label) == Op::Concat {
        let [high, low, _] = node(label).operands;
        mark_read(high);
        mark_read(low);
    }
}

pub fn add_input(record: InputRecord) -> u32 {
    let index = grow(&INPUTS, MAX_INPUTS);
    input(index).set(record);
    index
}

#[inline]
pub fn input(index: u32) -> &'static Cell<InputRecord> {
    &shared::inputs()[(INPUTS.get().start + index) as usize]
}

#[inline]
fn event_cell(index: u32) -> &'static Cell<Event> {
    &shared::events()[(EVENTS.get().start + index) as usize]
}

/// Records an event. One inside a model belongs to the model's call.
#[inline]
pub fn event(kind: EventKind, site: u64, labels: [u32; 3], taken: bool, detail: u8) {
    // One event is kept free for saying that the trace is full.
    let index = grow(&EVENTS, MAX_EVENTS - 1);
    let site = calls::model_call().unwrap_or(site);
    event_cell(index).set(Event {
        site,
        labels,
        kind: kind as u8,
        taken: taken.into(),
        detail,
        loops: 0,
    });
    // Should the process die, the search can still go on from the path so far.
    publish();
}

/// Records which way a labelled condition went. `inner` tells apart the decisions of one site.
#[inline]
pub fn decide(kind: EventKind, site: u64, condition: Value, inner: u32) -> bool {
    let labels = [condition.label, inner, 0];
    event(kind, site, labels, condition.is_true(), 0);
    thread::decisions().set(EVENTS.get().length.into());
    condition.is_true()
}

/// A decision of the runtime's own, which other runs make the other way.
pub fn choose(site: u64, condition: Value, inner: u32) -> bool {
    if condition.label == 0 {
        condition.is_true()
    } else {
        decide(EventKind::Choice, site, condition, inner)
    }
}

/// Records a condition that the path requires, if it depends on input.
#[inline]
fn require(kind: EventKind, site: u64, condition: Value, code: Option<Code>) {
    if condition.label != 0 {
        let labels = [condition.label, 0, 0];
        let detail = code.map_or(0, |code| code as u8);
        event(kind, site, labels, condition.is_true(), detail);
    }
}

/// Asks other runs to break the condition. With no code, it only keeps the path within it.
pub fn check(site: u64, condition: Value, code: Option<Code>) -> bool {
    require(EventKind::Check, site, condition, code);
    condition.is_true()
}

/// Ends the run with `code` unless the condition holds. With none, the run does not count at all:
/// its input is one that we take to be impossible.
pub fn assume(site: u64, condition: Value, code: Option<Code>) {
    require(EventKind::Assume, site, condition, code);
    match code {
        _ if condition.is_true() => {}
        Some(code) => run::stop(code, site),
        None => run::discard(site),
    }
}

/// Concretises a value: the path requires it to be what it is in this run, which is returned.
pub fn concretise(site: u64, value: Value, what: Concretised) -> u64 {
    let core = value.linear().0;
    if core.label != 0 && flag(core.label, ExprRecord::CONCRETISED) {
        let labels = [core.label, 0, 0];
        event(EventKind::Concretise, site, labels, true, what as u8);
    }
    value.bits as u64
}

/// Marks the last decision as one that kept a loop going.
pub fn mark_looping() {
    if let Some(last) = (thread::decisions().get() as u32).checked_sub(1) {
        event_cell(last).update(|event| Event { loops: 1, ..event });
    }
}

#[cold]
pub fn lose(site: u64, loss: Loss) {
    if LAST_LOSS.replace((site, loss as u8)) != (site, loss as u8) {
        event(EventKind::Lost, site, [0; 3], false, loss as u8);
    }
}
