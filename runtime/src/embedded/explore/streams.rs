//! Calls to the C++ library's native code, which can only work on objects that it has constructed.

use super::arguments::Call;
use super::locate::Pointer;
use super::stubs::{self, Occurrence};
use super::{buffers, gaps, trace};
use crate::abi::{Access, Action, Dispatch, Loss, Op, StreamUse};
use crate::objects::{self, Lookup};
use crate::{fault, memory, shadow, sys};

/// So many numbers come from one place that reads `std::cin`; then the stream ends.
const MAX_NUMBERS: u32 = 10;
/// In both libraries, an output sentry is a flag and then a reference to its stream.
const SENTRY_SIZE: u64 = 16;

#[derive(Clone, Copy, PartialEq)]
enum Receiver {
    /// Input, or the result of a stub.
    Invented,
    /// The library's own, such as `std::cout`.
    Standard,
    Constructed,
}

/// What lies behind the n-th pointer argument.
fn receiver(call: Call, n: usize) -> Receiver {
    let Some((_, pointer)) = call.pointers().nth(n) else {
        return Receiver::Constructed;
    };
    if pointer.as_input(call.site).is_some() {
        return Receiver::Invented;
    }
    let followed = pointer.follow(None);
    match followed.map(|(provenance, _)| objects::lookup(provenance)) {
        Some(Lookup::Unknown) => Receiver::Standard,
        _ => Receiver::Constructed,
    }
}

/// What `Library`, `Insert` or `Extract` comes to for this call. None if it is answered.
pub fn route(call: Call, action: Action, dispatch: Dispatch) -> Option<Action> {
    let (stream, target) = (receiver(call, 0), dispatch.target);
    if action == Action::Insert && stream == Receiver::Constructed && target != Dispatch::NO_BODY {
        return Some(Action::Run);
    }
    check_arguments(call, action, dispatch);
    match (action, stream) {
        (Action::Extract, stream) => {
            let used = StreamUse::from_number(target as u8).unwrap_or(StreamUse::Read);
            extract(call, used, stream)
        }
        (Action::Insert, Receiver::Invented | Receiver::Standard) => return_stream(call),
        (_, Receiver::Invented) => Some(Action::Stub),
        _ => Some(Action::Native),
    }
}

/// Checks what the library would read or write through the arguments, as it does not itself.
fn check_arguments(call: Call, action: Action, dispatch: Dispatch) {
    buffers::check(call, dispatch.buffer);
    if action == Action::Insert && call.has_uninitialised_number() {
        fault::uninitialised(call.site);
    }
    if dispatch.unchecked != 0 {
        gaps::characters(call);
    }
}

fn return_stream(call: Call) -> Option<Action> {
    let stream = call.pointer(0);
    call.answer(stream.value(call.site), stream.provenance);
    None
}

fn extract(call: Call, used: StreamUse, stream: Receiver) -> Option<Action> {
    use StreamUse::*;
    let site = call.site;
    match (used, stream) {
        (InputSentry | OutputSentry, _) => return construct_sentry(call, used),
        (OutputEnd, Receiver::Constructed) => {
            let sentry = call.pointer(0).reach(site, Access::Write, SENTRY_SIZE);
            return (sys::read(sentry + 8, 8) != 0).then_some(Action::Native);
        }
        (Locale, _) if call.pointers().any(|(_, at)| is_invented_locale(site, at)) => {
            return Some(Action::Stub);
        }
        (File, _) => trace::lose(site, Loss::Model),
        // At the end of its text, a stream leaves the number as it was.
        (Number16 | Number32 | Number64, Receiver::Constructed)
            if call.pointer(1).is_unwritten() =>
        {
            trace::lose(site, Loss::Model)
        }
        (Locale | OutputEnd, _) | (_, Receiver::Constructed) | (Ask, Receiver::Invented) => {}
        (Read | Ask, _) => trace::lose(site, Loss::Model),
        (Block | Text, _) => fill(call, used, stream),
        (Number16, _) => return number(call, 2, stream),
        (Number32, _) => return number(call, 4, stream),
        (Number64, _) => return number(call, 8, stream),
    }
    Some(match stream {
        Receiver::Invented => Action::Stub,
        _ => Action::Native,
    })
}

fn number(call: Call, size: u64, stream: Receiver) -> Option<Action> {
    let (site, occurrence) = (call.site, Occurrence::next(call.site));
    if stream == Receiver::Standard {
        // The stream's own state is no input, so its other ways to end go unexplored.
        trace::lose(site, Loss::Model);
        if occurrence.number >= MAX_NUMBERS {
            return Some(Action::Native);
        }
    }
    let to = call.pointer(1).reach(site, Access::Write, size);
    stubs::overwrite(site, occurrence.output(1), to, size);
    match stream {
        Receiver::Standard => return_stream(call),
        // The stream that a stub returns has a state of its own, so a loop of reads can end.
        _ => Some(Action::Stub),
    }
}

/// Checks a buffer against the most that may be read into it. An invented stream fills it.
fn fill(call: Call, used: StreamUse, stream: Receiver) {
    let (site, count) = (call.site, call.integer(2));
    trace::lose(site, Loss::Model);
    if trace::choose(site, count.with(Op::Slt, 1), 0) {
        return;
    }
    let buffer = call.pointer(1).checked(site, Access::Write, count);
    if stream == Receiver::Invented {
        let to = buffer.settle(Access::Write, count.get());
        let terminator = u64::from(used == StreamUse::Text);
        let length = count.get() - terminator;
        memory::clear(to + length, terminator);
        stubs::overwrite(site, Occurrence::next(site).output(1), to, length);
    }
}

/// The library's headers touch a stream's buffer only if its sentry agrees, so this one refuses
/// for a stream that must not be touched.
fn construct_sentry(call: Call, used: StreamUse) -> Option<Action> {
    let (site, stream) = (call.site, receiver(call, 1));
    if used == StreamUse::InputSentry && stream != Receiver::Constructed {
        trace::lose(site, Loss::Model);
    }
    let size = match (used, stream) {
        (StreamUse::InputSentry, Receiver::Invented) => 1,
        (StreamUse::OutputSentry, Receiver::Invented | Receiver::Standard) => SENTRY_SIZE,
        _ => return Some(Action::Native),
    };
    memory::clear(call.pointer(0).reach(site, Access::Write, size), size);
    None
}

/// A locale is one pointer, which is input if a stub made the locale.
fn is_invented_locale(site: u64, locale: Pointer) -> bool {
    let holds_input = |address| shadow::is_initialised(address) && !shadow::is_plain(address, 1);
    locale.as_input(site).is_some()
        || objects::live(locale.provenance).is_some() && holds_input(locale.address)
}
