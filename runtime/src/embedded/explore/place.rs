//! Checks an access against the bounds of its object, and readies the bytes.

use super::detail::Kind;
use super::expr::Value;
use super::{ends, inputs, pointees, run, strings, trace};
use crate::abi::{Access, Code, Concretised, EventKind, Op, Storage, layout, option};
use crate::fault::Attempt;
use crate::objects::Object;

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
    pub inline: Option<u32>,
}

impl Place {
    pub fn whole(self) -> Option<Object> {
        self.target.map(Object::whole)
    }

    /// The offset from the start of its target.
    pub fn offset_in_target(self) -> Value {
        match self.target {
            Some(field) if field.is_field() => {
                let mut start = Value::word(field.base().wrapping_sub(field.whole().base()));
                start.label = field.record().created.get() as u32;
                self.offset.binary(Op::Sub, start)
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
        if whole.detail().exhausts_stack.get() {
            run::stop(Code::StackExhaustion, self.site);
        }
        let attempt = Attempt::new(self.site, access, self.address, length.get());
        let fail = |object, code| attempt.on(Some(object)).fail(code);
        let size = Value::word(target.size());
        if target.is_field() && !within(self.site, self.offset_in_target(), length, size) {
            if run::has(option::BOUNDS) {
                fail(target, Code::OutOfBounds);
            }
            self.target = Some(whole);
        }
        if whole.kind() == Kind::Lazy {
            if run::has(option::NO_UPCAST) && !self.is_from_start(Some(Code::Upcast)) {
                fail(whole, Code::Upcast);
            }
            if let Some(size) = ends::size(self, whole, access, length)
                && !within(self.site, self.offset, length, size)
            {
                whole.record().size.set(size.get());
                fail(whole, Code::OutOfBounds);
            }
        } else if whole.detail().open_ended.get()
            && (access == Access::Write || whole.is(Storage::Global))
        {
            if !self.is_from_start(bounds_code()) {
                fail(whole, Code::OutOfBounds);
            }
            let end = self.offset.binary(Op::Add, length);
            if whole.is(Storage::Global) {
                let size = whole.size();
                let fits = length.with(Op::Ule, size).and(end.with(Op::Ule, size));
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
        } else if let Some((label, used)) = whole.detail().used.get()
            && !within(self.site, self.offset, length, Value::address(label, used))
        {
            whole.record().size.set(used);
            fail(whole, Code::OutOfBounds);
        }
        self
    }

    /// Checks that the offset is not negative.
    fn is_from_start(self, code: Option<Code>) -> bool {
        trace::check(self.site, Value::word(0).binary(Op::Sle, self.offset), code)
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

    /// Concretises the address, readies the bytes there and returns it.
    pub fn settle(self, access: Access, length: u64) -> u64 {
        let unbounded = self.whole().is_none_or(|whole| whole.kind() == Kind::Lazy)
            && !self.target.is_some_and(Object::is_field);
        let what = if unbounded {
            Concretised::Unbounded
        } else {
            Concretised::Address
        };
        trace::concretise(self.site, self.offset, what);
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
            if target.is_fixed_field() {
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
        let labels = [offset.node(), length.node(), size.node()];
        trace::step(EventKind::Bounds, site, labels, holds, code);
    }
    holds
}
