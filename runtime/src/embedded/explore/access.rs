//! The slow path of a memory access: finding its object, and checking it.

use super::detail::Kind;
use super::expr::Value;
use super::{heap, inputs, pointees, pointers, run, statics, strings, tables, trace};
use crate::abi::layout::{self, NULL_LIMIT};
use crate::abi::{Access, Code, EventKind, Held, Loss, Op, POINTER_WIDTH, Storage, option};
use crate::fault::Attempt;
use crate::objects::{self, Lookup, Object};
use crate::{globals, memory, sys, undefined};

/// A pointer with its shadows.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub address: u64,
    pub label: u32,
    pub provenance: u64,
}

/// Where a pointer leads.
#[derive(Clone, Copy)]
pub struct Place {
    pub site: u64,
    /// The object or field that it may touch; none in native memory.
    pub target: Option<Object>,
    /// The real address, which is not the pointer's value if the path demands a particular one.
    pub address: u64,
    /// From the start of the whole object; without one, from zero.
    pub offset: Value,
    /// The label under which inline checks may pass the same pointer, if there is one.
    inline: Option<u32>,
}

/// An integer is taken for a pointer only if the address is this close to it.
const NEAR: u64 = 1 << 20;

/// The provenance of whatever holds an address, or 0.
pub fn provenance_at(address: u64) -> u64 {
    if (layout::STACK..layout::STACK + layout::STACK_SIZE).contains(&address) {
        let locals = core::iter::successors(Some(Object(sys::thread().newest_local)), |local| {
            Some(Object(local.record().next.get()))
        });
        let holds = |local: &Object| {
            local.provenance() != 0 && address.wrapping_sub(local.base()) < local.size()
        };
        locals
            .take(sys::thread().locals as usize)
            .find(holds)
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
        let Some((provenance, address)) = self.follow(input) else {
            run::unrealised(
                Attempt {
                    site,
                    access,
                    address: self.address,
                    length,
                    object: None,
                },
                input,
                false,
            )
        };
        if let Some(input) = input {
            pointees::dereference(site, input);
            value = pointers::grounded(value).plus(address.wrapping_sub(self.address));
        }
        let fail = |object: Option<Object>, code: Code| {
            Attempt {
                site,
                access,
                address,
                length,
                object,
            }
            .fail(code)
        };
        let target = match objects::lookup(provenance) {
            Lookup::Live(object) => Some(object),
            Lookup::Dead(object) if run::has(option::LIFETIMES) => fail(object, Code::UseAfterFree),
            _ if pointers::is_shifted(value) && address < NULL_LIMIT => {
                trace::lose(site, Loss::Instruction);
                run::discard(site)
            }
            _ if address < NULL_LIMIT || pointers::is_from_null(value) => fail(
                None,
                if run::has(option::NULL) {
                    Code::NullDereference
                } else {
                    Code::Signal
                },
            ),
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

    /// Checks an access of a known length, readies its bytes, and returns their real address.
    pub fn reach(self, site: u64, access: Access, length: u64) -> u64 {
        if length == 0 {
            return self.address;
        }
        self.locate(site, access, length)
            .check(access, Value::word(length))
            .settle(access, length)
    }
}

#[inline]
pub fn wake(site: u64, object: Object) {
    match object.kind() {
        Kind::Dormant if object.is(Storage::Global) => statics::wake(object),
        Kind::Dormant => pointees::wake(site, object),
        _ => {}
    }
}

impl Place {
    pub fn whole(self) -> Option<Object> {
        self.target.map(Object::whole)
    }

    /// The offset from the start of its target.
    pub fn offset_in_target(self) -> Value {
        match self.target {
            Some(field) if field.is_field() => {
                let start = Value::word(field.base().wrapping_sub(field.whole().base()));
                self.offset.binary(
                    Op::Sub,
                    Value {
                        label: field.record().created.get() as u32,
                        ..start
                    },
                )
            }
            _ => self.offset,
        }
    }

    /// Checks that `length` bytes, at least one, are in bounds. With that checker off, an access
    /// that is not in bounds goes ahead as if into native memory.
    pub fn check(self, access: Access, length: Value) -> Self {
        self.check_bounds(access, length).check_limit(length)
    }

    /// Ends the run if the access would make an input object too large.
    pub fn check_limit(self, length: Value) -> Self {
        if let Some(whole) = self.whole().filter(|whole| whole.is(Storage::Input)) {
            pointees::limit(self.site, whole, self.offset, length);
        }
        self
    }

    pub fn check_bounds(mut self, access: Access, length: Value) -> Self {
        let Some(target) = self.target else {
            return self;
        };
        let whole = target.whole();
        let fail = |object: Object, code: Code| {
            Attempt {
                site: self.site,
                access,
                address: self.address,
                length: length.get(),
                object: Some(object),
            }
            .fail(code)
        };
        if target.is_field()
            && !within(
                self.site,
                self.offset_in_target(),
                length,
                Value::word(target.size()),
            )
        {
            if run::has(option::BOUNDS) {
                fail(target, Code::OutOfBounds);
            }
            self.target = Some(whole);
        }
        if whole.kind() == Kind::Lazy {
            if run::has(option::NO_UPCAST)
                && !trace::check(
                    self.site,
                    Value::word(0).binary(Op::Sle, self.offset),
                    Some(Code::Upcast),
                )
            {
                fail(whole, Code::Upcast);
            }
        } else if whole.detail().open_ended.get()
            && (access == Access::Write || whole.is(Storage::Global))
        {
            if !trace::check(
                self.site,
                Value::word(0).binary(Op::Sle, self.offset),
                bounds_code(),
            ) {
                fail(whole, Code::OutOfBounds);
            }
            let end = self.offset.binary(Op::Add, length);
            if whole.is(Storage::Global) {
                let fits = length
                    .with(Op::Ule, whole.size())
                    .binary(Op::And, end.with(Op::Ule, whole.size()));
                trace::assume(self.site, fits, Some(Code::ObjectTooLarge));
            } else if self.offset.bits + length.bits >= whole.size().into() {
                whole.detail().kind.set(Kind::Lazy);
            }
        } else if !self.fits(whole, length) {
            if run::has(option::BOUNDS) {
                fail(whole, Code::OutOfBounds);
            }
            return Self {
                target: None,
                ..self
            };
        }
        self
    }

    fn fits(self, whole: Object, length: Value) -> bool {
        let proven = &whole.detail().proven;
        let end = self
            .offset
            .get()
            .checked_add(length.get())
            .filter(|_| self.offset.label | length.label == 0);
        let fits = match (end, whole.kind()) {
            (Some(end), _) if end <= proven.get() => return true,
            (Some(end), Kind::String) => {
                trace::check(self.site, strings::reaches(whole, end), bounds_code())
            }
            (None, Kind::String) => within(self.site, self.offset, length, strings::size(whole)),
            _ => within(self.site, self.offset, length, whole.size_value()),
        };
        if let Some(end) = end.filter(|_| fits) {
            proven.set(end);
        }
        fits
    }

    /// Holds the address as it is, readies the bytes there and returns it.
    pub fn settle(self, access: Access, length: u64) -> u64 {
        let unbounded = self.whole().is_none_or(|whole| whole.kind() == Kind::Lazy)
            && !self.target.is_some_and(Object::is_field);
        trace::pin(
            self.site,
            self.offset,
            if unbounded {
                Held::Unbounded
            } else {
                Held::Address
            },
        );
        self.prepare(access, length)
    }

    /// Readies the bytes at the address and returns it.
    pub fn prepare(self, access: Access, length: u64) -> u64 {
        let Some(target) = self.target else {
            if access == Access::Write
                && self.address.wrapping_sub(layout::STACK) >= layout::STACK_SIZE
            {
                run::taint();
            }
            return self.address;
        };
        let whole = target.whole();
        whole.cover(self.address, length);
        if access == Access::Read {
            inputs::materialise(whole, self.address, length);
        }
        if let Some(label) = self.inline {
            whole.open(self.address, label);
            if target.is_field() && target.record().created.get() == 0 {
                target.follow_whole();
            }
        }
        self.address
    }
}

fn bounds_code() -> Option<Code> {
    run::has(option::BOUNDS).then_some(Code::OutOfBounds)
}

/// Whether `length` bytes from `offset` lie within `size`. Other runs try to break that.
fn within(site: u64, offset: Value, length: Value, size: Value) -> bool {
    let holds = offset.bits + length.bits <= size.bits;
    let certain = size.label == 0 && offset.upper_bound() + length.upper_bound() <= size.bits;
    if offset.label | length.label | size.label != 0 && !certain {
        let code = bounds_code().map_or(0, |code| code as u8);
        trace::event(
            EventKind::Bounds,
            site,
            [offset.node(), length.node(), size.node()],
            holds,
            code,
        );
    }
    holds
}

#[cfg_attr(explore, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn __ucsan_load(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    width: u32,
) -> u64 {
    let bytes = u64::from(width & !POINTER_WIDTH).div_ceil(8);
    let place = Pointer {
        address,
        label,
        provenance,
    }
    .locate(site, Access::Read, bytes)
    .check(Access::Read, Value::word(bytes));
    let from_table = tables::load(place, width);
    let address = if from_table.is_some() {
        place.prepare(Access::Read, bytes)
    } else {
        place.settle(Access::Read, bytes)
    };
    let here = memory::__ucsan_label_at(address, width);
    sys::thread().loaded = from_table.map_or(here, |value| value.label);
    address
}

#[cfg_attr(explore, unsafe(no_mangle))]
#[inline(never)]
pub extern "C" fn __ucsan_store(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    width: u32,
    value_label: u32,
    value: u64,
) -> u64 {
    let bytes = u64::from(width & !POINTER_WIDTH).div_ceil(8);
    let place = Pointer {
        address,
        label,
        provenance,
    }
    .locate(site, Access::Write, bytes)
    .check(Access::Write, Value::word(bytes));
    if !tables::store(place, width, value_label, value) {
        memory::__ucsan_set_label(
            place.settle(Access::Write, bytes),
            width,
            value_label,
            value,
        );
    }
    place.address
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_range(
    site: u64,
    address: u64,
    label: u32,
    provenance: u64,
    length: u64,
    access: u32,
) -> u64 {
    let access = Access::from_number(access as u8).unwrap_or(Access::Read);
    let address = Pointer {
        address,
        label,
        provenance,
    }
    .reach(site, access, length);
    // An atomic update asks for a write, and reads as well.
    if let Some(object) = objects::live(provenance) {
        inputs::materialise(object, address, length);
    }
    address
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_narrow(
    provenance: u64,
    start: u64,
    label: u32,
    size: u64,
    offset: u64,
) -> u64 {
    let Some(whole) = objects::live(provenance) else {
        return provenance;
    };
    let mut value = Value::address(undefined::split(label).0, start);
    if (Pointer {
        address: start,
        label,
        provenance,
    })
    .input(value)
    .is_some()
    {
        value = pointers::grounded(value);
    }
    objects::narrow(
        provenance,
        start,
        value.minus(whole.base()).label,
        size,
        offset,
    )
}
