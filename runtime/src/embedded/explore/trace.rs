//! Writing a run's expressions and events to the memory that the explorer shares.

use core::cell::Cell;

use super::expr::Value;
use super::{calls, outcome, pointers, run, shared};
use crate::abi::{
    Code, Concretised, Event, EventKind, ExprRecord, InputRecord, Loss, MAX_EVENTS, MAX_INPUTS,
    MAX_NODES, Op, Outcome, Span, Tracing, mix,
};
use crate::cell::{Area, Static, Table};
use crate::thread;

/// Where this run's records begin in the shared arrays, and how many it has written.
static NODES: Static<Span> = Static::new(Span::EMPTY);
static EVENTS: Static<Span> = Static::new(Span::EMPTY);
static INPUTS: Static<Span> = Static::new(Span::EMPTY);
static LAST_LOSS: Static<(u64, u8)> = Static::new((0, 0));
/// How many nodes and events the run may have before the trace closes or is full; 0 once it is closed.
static NODE_ROOM: Static<u32> = Static::new(0);
static EVENT_ROOM: Static<u32> = Static::new(0);
static STATE: Static<State> = Static::new(State::Essential);

const REPEAT_SLOTS: u64 = 1 << 12;
/// How often the sites with one hash have come out one way, with the stamp of the run that counted.
const REPEATS: Table<Cell<(u32, u32)>> = Table::new(Area::Repeats);

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The run cannot go on without its trace.
    Essential,
    Closable,
    /// Every label counts as 0 from here on.
    Closed,
}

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
    match run::request().tracing.closes_after {
        0 => use_all_room(),
        events => {
            let events = events.min(Tracing::LATEST_CLOSE);
            STATE.set(State::Closable);
            EVENT_ROOM.set(events);
            NODE_ROOM.set(events * (MAX_NODES / MAX_EVENTS) as u32);
        }
    }
    nodes.start as usize + MAX_NODES <= shared::nodes().len()
        && events.start as usize + MAX_EVENTS <= shared::events().len()
        && inputs.start as usize + MAX_INPUTS <= shared::inputs().len()
}

fn use_all_room() {
    STATE.set(State::Essential);
    NODE_ROOM.set(MAX_NODES as u32);
    // One event is kept free for saying that the trace is full.
    EVENT_ROOM.set(MAX_EVENTS as u32 - 1);
}

/// Notes input that may hold a pointer with no object yet. Only its label tells such a pointer from
/// null, so the run cannot outlast its trace.
pub fn keep_open() {
    if STATE.get() == State::Closed {
        full();
    }
    use_all_room();
}

/// The trace has no more room, so it closes if it may. Otherwise the run ends.
#[cold]
fn close() {
    match STATE.get() {
        State::Essential => full(),
        State::Closed => {}
        State::Closable => {
            STATE.set(State::Closed);
            NODE_ROOM.set(0);
            EVENT_ROOM.set(0);
            lose(run::current_site(), Loss::TraceFull);
        }
    }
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
    label != 0 && label < NODES.get().length && STATE.get() != State::Closed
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

/// Adds a node and returns its label, which is 0 once the trace is closed.
#[inline]
pub fn push(op: Op, width: u32, operands: [u32; 3], value: u128) -> u32 {
    if NODES.get().length >= NODE_ROOM.get() {
        close();
        return 0;
    }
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

pub fn has_input() -> bool {
    INPUTS.get().length != 0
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

/// Whether a step is left out, because its site has come out this way often enough in this run.
#[inline]
fn is_repeat(site: u64, taken: bool) -> bool {
    let most = run::request().tracing.repeats;
    if most == u32::MAX {
        return false;
    }
    let slot = REPEATS.at((mix(site, taken.into()) % REPEAT_SLOTS) as u32);
    let (stamp, before) = slot.get();
    let count = if stamp == run::stamp() { before + 1 } else { 1 };
    slot.set((run::stamp(), count));
    count > most && !count.is_power_of_two()
}

/// Records an event that says something about the input, and says whether it did.
#[inline]
pub fn step(kind: EventKind, site: u64, labels: [u32; 3], taken: bool, detail: u8) -> bool {
    if EVENTS.get().length >= EVENT_ROOM.get() {
        close();
        return false;
    }
    if is_repeat(calls::model_call().unwrap_or(site), taken) {
        return false;
    }
    event(kind, site, labels, taken, detail);
    true
}

/// Records an event. One inside a model belongs to the model's call.
#[inline]
pub fn event(kind: EventKind, site: u64, labels: [u32; 3], taken: bool, detail: u8) {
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

/// Records which way a labelled condition went, and says whether it did. `inner` tells apart the
/// decisions of one site.
#[inline]
pub fn decide(kind: EventKind, site: u64, condition: Value, inner: u32) -> bool {
    let labels = [condition.label, inner, 0];
    let is_recorded = step(kind, site, labels, condition.is_true(), 0);
    if is_recorded {
        thread::decisions().set(EVENTS.get().length.into());
    }
    is_recorded
}

/// A decision of the runtime's own, which other runs make the other way.
pub fn choose(site: u64, condition: Value, inner: u32) -> bool {
    if condition.label != 0 {
        decide(EventKind::Choice, site, condition, inner);
    }
    condition.is_true()
}

/// Records a condition that the path requires, if it depends on input.
#[inline]
fn require(kind: EventKind, site: u64, condition: Value, code: Option<Code>) {
    if condition.label != 0 {
        let labels = [condition.label, 0, 0];
        let detail = code.map_or(0, |code| code as u8);
        step(kind, site, labels, condition.is_true(), detail);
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
        step(EventKind::Concretise, site, labels, true, what as u8);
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
