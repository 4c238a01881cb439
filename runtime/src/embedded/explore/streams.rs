//! Calls to the C++ library's native code, which can only work on objects that it has constructed.

use super::calls::Call;
use super::stubs::{self, Occurrence};
use super::trace;
use crate::abi::{Access, Action, Dispatch, Loss};
use crate::objects::{self, Lookup};

/// So many numbers come from one place that reads `std::cin`; then the stream ends.
const MAX_NUMBERS: u32 = 10;

#[derive(PartialEq)]
enum Receiver {
    /// Input, or the result of a stub.
    Invented,
    /// The library's own, such as `std::cout`.
    Standard,
    Constructed,
}

fn receiver(call: Call) -> Receiver {
    match call.pointers().next() {
        Some((_, pointer)) if pointer.input(pointer.value(call.site)).is_some() => {
            Receiver::Invented
        }
        Some((_, pointer)) => match pointer
            .follow(None)
            .map(|(provenance, _)| objects::lookup(provenance))
        {
            Some(Lookup::Unknown) => Receiver::Standard,
            _ => Receiver::Constructed,
        },
        None => Receiver::Constructed,
    }
}

/// What `Library`, `Insert` or `Extract` comes to for this call. None if it is answered.
pub fn route(call: Call, action: Action, target: u32) -> Option<Action> {
    let site = call.site;
    match (action, receiver(call)) {
        (Action::Insert, Receiver::Constructed) if target != Dispatch::NO_BODY => {
            return Some(Action::Run);
        }
        (Action::Insert, Receiver::Invented | Receiver::Standard) => {
            for (_, pointer) in call.pointers() {
                if matches!(objects::lookup(pointer.provenance), Lookup::Dead(_)) {
                    pointer.locate(site, Access::Read, 1);
                }
            }
        }
        (_, Receiver::Invented) => return Some(Action::Stub),
        (Action::Extract, Receiver::Standard) => {
            // The stream's own state is no input, so its other ways to end go unexplored.
            trace::lose(site, Loss::Model);
            let occurrence = Occurrence::next(site);
            if target == 0 || occurrence.number >= MAX_NUMBERS {
                return Some(Action::Native);
            }
            let to = call.pointer(1).reach(site, Access::Write, target.into());
            stubs::overwrite(site, occurrence.output(1), to, to, to + u64::from(target));
        }
        _ => return Some(Action::Native),
    }
    let stream = call.pointer(0);
    call.answer(stream.value(site), stream.provenance);
    None
}
