//! The table of objects, which a pointer's provenance names.
//!
//! A provenance is a generation above the offset of a slot. Slots are used again, so the table is
//! as large as the most objects that were alive at once, and a stale pointer still matches nothing.

use core::cell::Cell;

use crate::abi::layout::{self, FIELD_BIT, NULL_LIMIT, OPEN_FIELD};
use crate::abi::{Storage, c, mix};
use crate::cell::{Area, Static, Table};
use crate::{EXPLORING, shadow};

const FIELD_BUCKETS: u64 = 1 << 16;
const GENERATIONS: u32 = 1 << 31;
/// A provenance holds its generation times this, so that near generations differ in their high bits,
/// which `ucsan_places` relies on. It is `GENERATIONS` over the golden ratio.
const SPREAD: u32 = if EXPLORING { 1 } else { 0x4f1b_bcdd };
/// Multiplying by this gives the generation back.
const UNSPREAD: u32 = if EXPLORING { 1 } else { 0x315e_fb75 };
const _: () = assert!(SPREAD.wrapping_mul(UNSPREAD) % GENERATIONS == 1);

/// The slot of an object, or of an array field within one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Object(pub u32);

pub struct Record {
    pub base: Cell<u64>,
    pub size: Cell<u64>,
    /// Sites. A field has the label of its address and its offset in its struct here instead.
    pub created: Cell<u64>,
    pub ended: Cell<u64>,
    /// Its generations, of which a local has one for each time its scope was entered.
    first_generation: Cell<u32>,
    generation: Cell<u32>,
    /// The next among the thread's locals, or in a bucket of fields.
    pub next: Cell<u32>,
    /// An object's newest field; a field's next older one.
    fields: Cell<u32>,
    /// The object of a field; otherwise 0.
    parent: Cell<u32>,
    storage: Cell<u8>,
    /// A local that its thread still lists.
    pub listed: Cell<bool>,
    /// The `Family` of a heap block.
    pub family: Cell<u8>,
}

const BOUNDS: Table<Cell<c::ucsan_bounds>> = Table::new(Area::Bounds);
const PLACES: Table<Cell<c::ucsan_places>> =
    Table::within(Area::Bounds, layout::PLACES - layout::BOUNDS);
const _: () = assert!(size_of::<c::ucsan_places>() == size_of::<c::ucsan_bounds>());
const RECORDS: Table<Record> = Table::new(Area::Objects);
const BUCKETS: Table<Cell<u32>> = Table::new(Area::Fields);

static SLOTS: Static<u32> = Static::new(1);
static GENERATION: Static<u32> = Static::new(1);
static DEAD_BLOCKS: Pool<{ if EXPLORING { 1 << 14 } else { 1 << 12 } }> =
    Pool::new(Area::DeadBlocks);
/// Locals come and go so fast that their slots have to stay in the processor's cache. So few wait,
/// and they do not mix with those of blocks.
static DEAD_LOCALS: Pool<{ if EXPLORING { 1 << 14 } else { 1 << 7 } }> =
    Pool::new(Area::DeadLocals);
/// Slots below the first outlast a run; other generations below the second are from earlier runs.
static RUN_START: Static<(u32, u32)> = Static::new((1, 0));

/// The slots of dead objects. Each waits behind `DELAY` others, so that reports can still describe it.
struct Pool<const DELAY: u32> {
    /// A ring of the `DELAY` that wait, and then a stack of those that are free.
    slots: Table<Cell<u32>>,
    count: Static<u32>,
    /// The place in the ring of the one that has waited longest.
    oldest: Static<u32>,
}

impl<const DELAY: u32> Pool<DELAY> {
    const fn new(area: Area) -> Self {
        Self {
            slots: Table::new(area),
            count: Static::new(0),
            oldest: Static::new(0),
        }
    }

    #[inline]
    fn put(&self, object: Object) {
        let count = self.count.increment();
        let mut slot = object.0;
        if count >= DELAY {
            let oldest = self.oldest.replace((self.oldest.get() + 1) % DELAY);
            slot = self.slots.at(oldest).replace(slot);
        }
        self.slots.at(count).set(slot);
    }

    /// A free slot, or else a new one.
    #[inline]
    fn take(&self) -> Object {
        let count = self.count.get();
        if count <= DELAY {
            return Object(SLOTS.increment());
        }
        self.count.set(count - 1);
        Object(self.slots.at(count - 1).get())
    }

    fn clear(&self) {
        self.count.set(0);
        self.oldest.set(0);
    }
}

pub enum Lookup {
    /// The pointer came from native code or from an integer.
    Unknown,
    Live(Object),
    /// With the object, unless its slot has been used again.
    Dead(Option<Object>),
}

pub fn start() {
    shadow::start();
    // Exploration looks an unknown pointer up by its address, so its inline test always fails.
    if !EXPLORING {
        Object(0).allow(NULL_LIMIT, 1 << 63, 0);
    }
}

#[inline]
pub fn lookup(provenance: u64) -> Lookup {
    let object = Object::of(provenance);
    if provenance == 0 {
        return Lookup::Unknown;
    }
    if object.provenance() == provenance {
        return Lookup::Live(object);
    }
    let generation = ((provenance >> 32) as u32).wrapping_mul(UNSPREAD) % GENERATIONS;
    let (first_slot, first_generation) = RUN_START.get();
    if generation < first_generation && object.0 >= first_slot {
        return Lookup::Unknown;
    }
    let owns = |object: Object| {
        let record = object.record();
        (record.first_generation.get()..=record.generation.get()).contains(&generation)
    };
    // A field's object may have lost its slot first; then it is younger than the field.
    let whole = object.whole();
    let known = owns(object) && whole.record().first_generation.get() <= generation;
    Lookup::Dead(known.then_some(whole))
}

#[inline]
pub fn is_dead(provenance: u64) -> bool {
    matches!(lookup(provenance), Lookup::Dead(_))
}

/// The whole object that a pointer belongs to, if it is alive.
pub fn live(provenance: u64) -> Option<Object> {
    match lookup(provenance) {
        Lookup::Live(object) => Some(object.whole()),
        _ => None,
    }
}

#[inline]
pub fn create(storage: Storage, site: u64, base: u64, size: u64) -> Object {
    let object = if storage == Storage::Stack {
        DEAD_LOCALS.take()
    } else {
        DEAD_BLOCKS.take()
    };
    let record = object.record();
    record.base.set(base);
    record.size.set(size);
    record.created.set(site);
    record.first_generation.set(GENERATION.get());
    record.fields.set(0);
    record.parent.set(0);
    record.storage.set(storage as u8);
    record.family.set(0);
    if EXPLORING {
        object.detail().clear();
    }
    object.revive();
    object
}

/// The objects made since the run began, dead ones too.
pub fn of_this_run() -> impl Iterator<Item = Object> {
    from_slot(RUN_START.get().0)
}
pub fn from_slot(first: u32) -> impl Iterator<Item = Object> {
    (first..SLOTS.get()).map(Object)
}

/// Declares the objects so far permanent.
pub fn keep_all() {
    RUN_START.set((SLOTS.get(), GENERATION.get()));
}

/// Forgets the objects of a run. False if the generations are running out.
pub fn reset() -> bool {
    for object in of_this_run() {
        if object.is_field() {
            object.whole().record().fields.set(0);
            object.bucket().set(0);
        }
        object.forbid();
    }
    SLOTS.set(RUN_START.get().0);
    DEAD_BLOCKS.clear();
    DEAD_LOCALS.clear();
    keep_all();
    GENERATION.get() < GENERATIONS / 2
}

fn bucket(object: Object, start: u64) -> &'static Cell<u32> {
    BUCKETS.at((mix(u64::from(object.0) << 40, start) % FIELD_BUCKETS) as u32)
}

impl Object {
    /// The slot that a provenance names, whoever has it now.
    #[inline]
    pub fn of(provenance: u64) -> Self {
        Self(provenance as u32 / size_of::<c::ucsan_bounds>() as u32)
    }

    #[inline]
    pub fn record(self) -> &'static Record {
        RECORDS.at(self.0)
    }

    #[inline]
    pub fn bounds(self) -> &'static Cell<c::ucsan_bounds> {
        BOUNDS.at(self.0)
    }

    /// Zero once it is dead.
    #[inline]
    pub fn provenance(self) -> u64 {
        self.bounds().get().provenance
    }

    #[inline]
    pub fn base(self) -> u64 {
        self.record().base.get()
    }

    #[inline]
    pub fn size(self) -> u64 {
        self.record().size.get()
    }

    #[inline]
    pub fn is(self, storage: Storage) -> bool {
        self.storage() == storage as u8
    }

    /// The address at an offset from its start.
    #[inline]
    pub fn at(self, offset: impl Into<i64>) -> u64 {
        self.base().wrapping_add_signed(offset.into())
    }

    pub fn storage(self) -> u8 {
        self.record().storage.get()
    }

    pub fn is_field(self) -> bool {
        self.record().parent.get() != 0
    }

    /// Whether it is a field whose place in its object does not depend on input.
    pub fn is_fixed_field(self) -> bool {
        self.is_field() && self.record().created.get() == 0
    }

    /// The object itself, or the one that this field lies in.
    #[inline]
    pub fn whole(self) -> Object {
        if self.is_field() {
            Object(self.record().parent.get())
        } else {
            self
        }
    }

    /// Lets inline checks pass accesses within `low..high` through an address with this label.
    #[inline]
    pub fn allow(self, low: u64, high: u64, label: u32) {
        self.set_bounds(c::ucsan_bounds {
            low,
            high,
            label,
            ..self.bounds().get()
        });
    }

    /// Lets no check pass.
    #[inline]
    fn forbid(self) {
        self.set_bounds(c::ucsan_bounds::default());
    }

    #[inline]
    fn set_bounds(self, bounds: c::ucsan_bounds) {
        self.bounds().set(bounds);
        if !EXPLORING {
            let size = bounds.high.saturating_sub(bounds.low);
            PLACES.at(self.0).set(c::ucsan_places {
                key: bounds.provenance.wrapping_add(bounds.low),
                for_1: size,
                for_4: size.saturating_sub(3),
                for_8: size.saturating_sub(7),
            });
        }
    }

    /// Begins a lifetime, which no older pointer belongs to.
    #[inline]
    pub fn revive(self) {
        let generation = GENERATION.get();
        GENERATION.set(if generation + 1 < GENERATIONS {
            generation + 1
        } else {
            1
        });
        self.record().generation.set(generation);
        self.record().ended.set(0);
        self.set_bounds(c::ucsan_bounds {
            provenance: u64::from(generation.wrapping_mul(SPREAD) % GENERATIONS) << 32
                | (u64::from(self.0) * size_of::<c::ucsan_bounds>() as u64),
            low: self.base(),
            high: self.base().wrapping_add(self.size()),
            ..Default::default()
        });
    }

    /// Ends its lifetime, and that of its fields.
    #[inline(always)]
    pub fn kill(self, site: u64) {
        self.forbid();
        self.record().ended.set(site);
        if self.record().fields.get() != 0 {
            self.kill_fields();
        }
    }

    #[inline(never)]
    fn kill_fields(self) {
        let mut field = Object(self.record().fields.replace(0));
        while field.0 != 0 {
            let mut link = field.bucket();
            while link.get() != field.0 && link.get() != 0 {
                link = &Object(link.get()).record().next;
            }
            link.set(field.record().next.get());
            field.forbid();
            field.release();
            field = Object(field.record().fields.get());
        }
    }

    /// Queues a dead object's slot for use again.
    #[inline]
    pub fn release(self) {
        if self.whole().is(Storage::Stack) {
            DEAD_LOCALS.put(self);
        } else {
            DEAD_BLOCKS.put(self);
        }
    }

    fn bucket(self) -> &'static Cell<u32> {
        bucket(self.whole(), self.base())
    }

    /// The array field of `size` bytes at `start`, which is `offset` bytes into its struct.
    fn field(self, start: u64, label: u32, size: u64, offset: u64) -> Object {
        let bucket = bucket(self, start);
        let mut field = Object(bucket.get());
        while field.0 != 0 {
            let record = field.record();
            if field.whole() == self
                && field.base() == start
                && field.size() == size
                && record.created.get() == u64::from(label)
                && record.ended.get() == offset
            {
                return field;
            }
            field = Object(record.next.get());
        }
        // Its slot comes from the pool that it will go back to.
        let pool = if self.is(Storage::Stack) {
            Storage::Stack
        } else {
            Storage::Heap
        };
        let field = create(pool, u64::from(label), start, size);
        let record = field.record();
        record.storage.set(0);
        record.ended.set(offset);
        record.parent.set(self.0);
        record.fields.set(self.record().fields.replace(field.0));
        record.next.set(bucket.replace(field.0));
        field.set_bounds(c::ucsan_bounds {
            provenance: field.provenance() | FIELD_BIT,
            ..Default::default()
        });
        if label == 0 {
            field.follow_whole();
        }
        field
    }

    /// Lets a field's inline checks pass what its object's do, as far as the field reaches.
    pub fn follow_whole(self) {
        let whole = self.whole().bounds().get();
        let end = self.base().saturating_add(self.size().min(OPEN_FIELD));
        self.allow(whole.low.max(self.base()), whole.high.min(end), whole.label);
    }
}

/// The provenance of a pointer to an array field. `label` is 0 unless the field's place in its
/// object depends on input.
#[inline]
pub fn narrow(provenance: u64, start: u64, label: u32, size: u64, offset: u64) -> u64 {
    let Lookup::Live(outer) = lookup(provenance) else {
        return provenance;
    };
    let mut size = size;
    // A cast to a struct with a longer array does not get a pointer out of its field.
    if outer.is_fixed_field() && label == 0 && outer.size() != OPEN_FIELD {
        match (outer.base() + outer.size()).checked_sub(start) {
            Some(left) if start >= outer.base() => size = size.min(left),
            _ => return provenance,
        }
    }
    outer.whole().field(start, label, size, offset).provenance()
}

/// The provenance after a constant was subtracted from `from` to give `to`. Going from the start
/// of a field to the start of its struct, as `container_of` does, restores the whole object.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_widen(provenance: u64, from: u64, to: u64) -> u64 {
    match lookup(provenance) {
        Lookup::Live(field)
            if from == field.base() && from.wrapping_sub(to) >= field.record().ended.get() =>
        {
            field.whole().provenance()
        }
        _ => provenance,
    }
}

/// The provenance of an integer that becomes a pointer again. Arithmetic on the integer may leave
/// a field, since that is how `container_of` is often spelt.
#[unsafe(no_mangle)]
extern "C" fn __ucsan_from_integer(provenance: u64, address: u64) -> u64 {
    match lookup(provenance) {
        Lookup::Live(field) if address < field.base() => field.whole().provenance(),
        _ => provenance,
    }
}
