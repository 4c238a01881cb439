//! What exploration knows of an object, beyond its bounds.

use core::cell::Cell;

use super::expr::Value;
use super::parts::Parts;
use super::{pointees, run, trace};
use crate::abi::{InputRecord, OBJECT_FRAMES, Op, Storage};
use crate::cell::{Area, Table};
use crate::objects::Object;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Kind {
    /// A local, a heap block, or a writable global that this run has touched.
    Plain,
    /// A heap block that native code asked for.
    Native,
    Constant,
    /// A writable global, a kept heap block or an input object that this run has not touched.
    Dormant,
    /// The extents of an input object.
    Lazy,
    Sized,
    String,
}

type Stack = [Cell<u64>; OBJECT_FRAMES];

pub struct Detail {
    pub kind: Cell<Kind>,
    /// Reached in the search for leaks.
    pub marked: Cell<bool>,
    /// Its real end is unknown: it is a string in a buffer, or an `extern` array of no stated size.
    pub open_ended: Cell<bool>,
    /// A local that is too large to exist.
    pub exhausts_stack: Cell<bool>,
    pub size_label: Cell<u32>,
    /// If its bytes are input, one more than the index of its record in the trace.
    pub record: Cell<u32>,
    /// The path implies that it has at least this many bytes.
    pub proven: Cell<u64>,
    /// If it holds the elements of a `std::vector` and has spare capacity, the label and the number of
    /// the bytes in use.
    pub used: Cell<Option<(u32, u64)>>,
    pub parts: Parts,
    pub created: Stack,
    pub ended: Stack,
}

const DETAILS: Table<Detail> = Table::new(Area::Details);
/// An array of variable length is not made larger than this on purpose.
const MAX_LOCAL: u64 = 1 << 20;

impl Detail {
    #[inline]
    pub fn clear(&self) {
        self.kind.set(Kind::Plain);
        self.marked.set(false);
        self.open_ended.set(false);
        self.exhausts_stack.set(false);
        self.size_label.set(0);
        self.record.set(0);
        self.proven.set(0);
        self.used.set(None);
        self.parts.stop();
        self.created[0].set(0);
        self.ended[0].set(0);
    }
}

impl Object {
    #[inline]
    pub fn detail(self) -> &'static Detail {
        DETAILS.at(self.0)
    }

    #[inline]
    pub fn kind(self) -> Kind {
        self.detail().kind.get()
    }

    #[inline]
    pub fn size_value(self) -> Value {
        Value {
            label: self.detail().size_label.get(),
            ..Value::word(self.size())
        }
    }

    #[inline]
    pub fn set_size(self, size: Value) {
        self.record().size.set(size.get());
        self.detail().size_label.set(size.label);
        self.detail()
            .proven
            .set(if size.label == 0 { size.get() } else { 0 });
        if self.is(Storage::Stack) {
            run::check_stack(self.record().created.get(), self.base());
        }
        if size.label != 0 {
            self.allow(0, 0, 0);
            if self.is(Storage::Stack) {
                trace::check(run::current_site(), size.with(Op::Ule, MAX_LOCAL), None);
            }
        }
    }

    /// The index of its record in the trace, if its bytes are input.
    #[inline]
    pub fn input(self) -> Option<u32> {
        self.detail().record.get().checked_sub(1)
    }

    /// That record, which says what offsets the run has covered.
    #[inline]
    pub fn input_record(self) -> Option<InputRecord> {
        self.input().map(|index| trace::input(index).get())
    }

    /// Sets up the states of a range that is about to be accessed, if that has been put off.
    #[inline]
    pub fn cover(self, address: u64, length: u64) {
        self.detail().parts.cover(self, address, length);
        pointees::cover(self, address, length);
    }

    /// Lets inline checks pass whatever needs nothing more from the runtime around this address,
    /// for addresses with this label.
    #[inline]
    pub fn open(self, address: u64, label: u32) {
        let offset = address.wrapping_sub(self.base());
        let (mut low, mut high) = self.detail().parts.ready_around(offset);
        high = high.min(self.detail().proven.get() as i64);
        if let Some((label, used)) = self.detail().used.get() {
            high = high.min(if label == 0 { used as i64 } else { low });
        }
        if self.is(Storage::Input)
            && let Some(record) = self.input_record()
        {
            (low, high) = if self.kind() == Kind::Lazy {
                (record.low.into(), record.high.into())
            } else {
                (record.low.max(0).into(), high.min(record.high.into()))
            };
        }
        self.allow(self.at(low), self.at(high), label);
    }
}
