//! Finds the object that a pointer leads to.

use super::detail::Kind;
use super::expr::Value;
use super::place::Place;
use super::{heap, pointees, pointers, run, statics, trace};
use crate::abi::layout::{self, NULL_LIMIT};
use crate::abi::{Access, Code, Loss, Storage, option};
use crate::fault::{self, Attempt};
use crate::objects::{self, Lookup, Object};
use crate::{globals, locals, shadow, undefined};

/// A pointer with its shadows.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub address: u64,
    pub label: u32,
    pub provenance: u64,
}

/// An integer is taken for a pointer only if the address is this close to it.
const NEAR: u64 = 1 << 20;

/// The provenance of whatever holds an address, or 0.
pub fn provenance_at(address: u64) -> u64 {
    if (layout::STACK..layout::STACK + layout::STACK_SIZE).contains(&address) {
        locals::alive()
            .find(|local| address.wrapping_sub(local.base()) < local.size())
            .map_or(0, Object::provenance)
    } else if heap::holds(address) {
        heap::around(address)
    } else if layout::pointee_slot(address).is_some() {
        pointees::around(address)
    } else {
        globals::find(address).map_or(0, Object::provenance)
    }
}

impl Pointer {
    pub fn new(address: u64, label: u32, provenance: u64) -> Self {
        Self {
            address,
            label,
            provenance,
        }
    }

    pub fn value(self, site: u64) -> Value {
        Value::address(undefined::used(site, self.label), self.address)
    }

    /// The input that it is derived from, if it has no other object.
    pub fn input(self, value: Value) -> Option<Value> {
        let base = pointers::base(value)?;
        let belongs = match objects::lookup(self.provenance) {
            Lookup::Unknown => {
                pointers::is_pointer(base) || self.address.abs_diff(base.get()) < NEAR
            }
            Lookup::Live(object) => {
                let slot = layout::pointee_slot(object.whole().base());
                slot.is_some() && slot == layout::pointee_slot(base.get())
            }
            Lookup::Dead(_) => false,
        };
        belongs.then_some(base)
    }

    /// The same, for a pointer that the program uses at this site.
    pub fn as_input(self, site: u64) -> Option<Value> {
        self.input(self.value(site))
    }

    /// As `follow`, for a pointer that the program uses at this site.
    pub fn resolve(self, site: u64) -> Option<(u64, u64)> {
        self.follow(self.as_input(site))
    }

    /// Reports a read through it if its object is dead.
    pub fn check_alive(self, site: u64) {
        if objects::is_dead(self.provenance) {
            self.locate(site, Access::Read, 1);
        }
    }

    /// Whether a use of the byte that it points to would be reported as uninitialised.
    pub fn is_unwritten(self) -> bool {
        let holds = |object: &Object| {
            object.input().is_none() && self.address.wrapping_sub(object.base()) < object.size()
        };
        let Some(object) = objects::live(self.provenance).filter(holds) else {
            return false;
        };
        object.cover(self.address, 1);
        fault::reports(option::UNINITIALISED) && !shadow::is_initialised(self.address)
    }

    /// Its provenance and real address. None if it is input for which the seed has no object.
    pub fn follow(self, input: Option<Value>) -> Option<(u64, u64)> {
        if !matches!(objects::lookup(self.provenance), Lookup::Unknown) {
            return Some((self.provenance, self.address));
        }
        let Some(input) = input else {
            return Some((provenance_at(self.address), self.address));
        };
        let found = if layout::pointee_slot(input.get()).is_some() {
            pointees::direct(input)
        } else {
            provenance_at(input.get())
        };
        if found != 0 {
            return Some((found, self.address));
        }
        let (provenance, displacement) =
            pointees::displaced(input).filter(|_| input.bits != 0 || !run::has(option::NULL))?;
        Some((provenance, self.address.wrapping_add(displacement)))
    }

    /// Finds its object, which must be alive, for an access of about `length` bytes.
    pub fn locate(self, site: u64, access: Access, length: u64) -> Place {
        run::note_site(site);
        let mut value = self.value(site);
        let input = self.input(value);
        let attempt = |address| Attempt::new(site, access, address, length);
        let Some((provenance, address)) = self.follow(input) else {
            run::unrealised(attempt(self.address), input, false)
        };
        if let Some(input) = input {
            pointees::dereference(site, input);
            value = pointers::grounded(value).plus(address.wrapping_sub(self.address));
        }
        let fail = |object, code| attempt(address).on(object).fail(code);
        let target = match objects::lookup(provenance) {
            Lookup::Live(object) => Some(object),
            Lookup::Dead(object) if run::has(option::LIFETIMES) => fail(object, Code::UseAfterFree),
            _ if pointers::is_shifted(value) && address < NULL_LIMIT => {
                trace::lose(site, Loss::Instruction);
                run::discard(site)
            }
            _ if address < NULL_LIMIT || pointers::is_from_null(value) => {
                if run::has(option::NULL) {
                    fail(None, Code::NullDereference);
                }
                fail(None, Code::Signal)
            }
            // A program of its own would have nothing there.
            _ if (layout::STATES..layout::STACK).contains(&address) => fail(None, Code::Signal),
            _ => None,
        };
        let whole = target.map(Object::whole);
        if let Some(whole) = whole {
            wake(site, whole);
        }
        let inline = (value.label == 0 && address == self.address).then_some(self.label);
        Place {
            site,
            target,
            address,
            offset: value.minus(whole.map_or(0, Object::base)),
            inline,
        }
    }

    /// Finds its object, and checks an access of at least one byte.
    #[inline]
    pub fn checked(self, site: u64, access: Access, length: Value) -> Place {
        self.locate(site, access, length.get())
            .check(access, length)
    }

    /// Checks an access of a known length, readies its bytes, and returns their real address.
    pub fn reach(self, site: u64, access: Access, length: u64) -> u64 {
        if length == 0 {
            return self.address;
        }
        let place = self.checked(site, access, Value::word(length));
        place.settle(access, length)
    }
}

#[inline]
pub fn wake(site: u64, object: Object) {
    match object.kind() {
        Kind::Dormant if object.is(Storage::Input) => pointees::wake(site, object),
        Kind::Dormant => statics::wake(object),
        _ => {}
    }
}
