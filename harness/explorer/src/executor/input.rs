//! An input in the form that the runtime reads: bytes by object, and the objects behind pointers.

use std::fmt;
use std::sync::Arc;

use ucsan_runtime::abi::layout::{self, MAX_POINTEES, POINTEE_SPAN};
use ucsan_runtime::abi::{Origin, Pointee, Source, Word};
use ucsan_solver::Byte;

/// An object behind an input pointer.
#[derive(Clone, Copy, Default)]
pub(crate) struct Binding {
    /// Its address is 0 if the slot is empty.
    pub pointee: Pointee,
    /// The object that holds the pointer.
    pub parent: Source,
}

impl Binding {
    /// Where the pointer to it lies.
    pub fn pointer(&self) -> Byte {
        Byte::new(self.pointee.source.place, self.pointee.source.detail)
    }

    /// Where its count lies, or the pointer to its end.
    pub fn length(&self) -> Byte {
        Byte::new(self.pointee.length_source.key(), self.pointee.length_offset)
    }
}

/// The name of the object behind the pointer at an offset in `parent`.
pub(crate) fn pointee_of(parent: Source, offset: i32) -> Source {
    Source::new(Origin::Pointee, parent.key(), offset)
}

#[derive(Clone, Default)]
pub(crate) struct RawInput {
    /// These are sorted by key, then offset.
    words: Vec<Word>,
    /// These are indexed by slot, and shared with other inputs until one adds an object.
    bindings: Arc<Vec<Binding>>,
}

/// Logs show each word that is set, by its object's key and its offset.
impl fmt::Debug for RawInput {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.words
            .iter()
            .try_for_each(|word| write!(out, "{:x}{:+}:{:02x?}", word.key, word.offset, word.bytes))
    }
}

impl RawInput {
    pub fn words(&self) -> &[Word] {
        &self.words
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.bindings
    }

    /// About how much memory it takes.
    pub fn weight(&self) -> usize {
        size_of_val(self.words()) + size_of_val(self.bindings()) / Arc::strong_count(&self.bindings)
    }

    fn find(&self, byte: Byte) -> Result<usize, usize> {
        let place = |word: &Word| (word.key, word.offset);
        self.words
            .binary_search_by_key(&(byte.object, byte.offset & !7), place)
    }

    /// A byte is zero if the input does not set it.
    pub fn get(&self, byte: Byte) -> u8 {
        self.find(byte)
            .map_or(0, |at| self.words[at].bytes[(byte.offset & 7) as usize])
    }

    /// A little-endian number.
    pub fn read(&self, first: Byte, bytes: u32) -> u128 {
        let bytes = (0..bytes).rev().map(|i| self.get(first.plus(i)));
        bytes.fold(0, |value, byte| value << 8 | u128::from(byte))
    }

    pub fn set(&mut self, byte: Byte, value: u8) {
        let at = self.find(byte).unwrap_or_else(|at| {
            let word = Word {
                key: byte.object,
                offset: byte.offset & !7,
                ..Word::default()
            };
            self.words.insert(at, word);
            at
        });
        self.words[at].present |= 1 << (byte.offset & 7);
        self.words[at].bytes[(byte.offset & 7) as usize] = value;
    }

    pub fn write(&mut self, first: Byte, bytes: &[u8]) {
        for (i, &value) in (0..).zip(bytes) {
            self.set(first.plus(i), value);
        }
    }

    /// The bytes that it sets in one object, in order.
    pub fn bytes_of(&self, key: u64) -> impl Iterator<Item = (i32, u8)> {
        let first = self.words.partition_point(|word| word.key < key);
        self.words[first..]
            .iter()
            .take_while(move |word| word.key == key)
            .flat_map(|word| word.set_bytes())
    }

    pub fn binding(&self, source: Source) -> Option<&Binding> {
        self.bindings
            .iter()
            .find(|binding| binding.pointee.source == source && binding.pointee.address != 0)
    }

    pub fn address_of(&self, source: Source) -> Option<u64> {
        Some(self.binding(source)?.pointee.address)
    }

    /// The slot that an address lies in, which may be empty.
    fn slot_at(&self, address: u64) -> Option<Pointee> {
        Some(self.bindings.get(layout::pointee_slot(address)?)?.pointee)
    }

    /// Whether an address lies near one of its objects.
    pub fn is_mapped(&self, address: u64) -> bool {
        self.slot_at(address).is_some_and(|slot| slot.address != 0)
    }

    /// For a pointer that now leads to `address`: takes along the bytes of its own object `key`, so
    /// that what the path has found there stays true as far as the other object allows.
    pub fn merge(&mut self, key: u64, address: u64) {
        let Some(other) = self.slot_at(address) else {
            return;
        };
        let shift = address.wrapping_sub(other.address) as u32;
        for (offset, value) in self.bytes_of(key).collect::<Vec<_>>() {
            let byte = Byte::new(other.source.key(), offset).plus(shift);
            if self.get(byte) == 0 {
                self.set(byte, value);
            }
        }
    }

    /// Adds an object, in the next slot unless it has an address. Returns that, or none if the slots have run out.
    pub fn bind(&mut self, mut binding: Binding) -> Option<u64> {
        let bindings = Arc::make_mut(&mut self.bindings);
        if binding.pointee.address == 0 {
            binding.pointee.address = layout::pointee_address(bindings.len());
        }
        let address = binding.pointee.address;
        let slot = layout::pointee_slot(address).filter(|&slot| {
            slot < MAX_POINTEES
                && address.abs_diff(layout::pointee_address(slot)) < POINTEE_SPAN / 4
        })?;
        bindings.resize(bindings.len().max(slot + 1), Binding::default());
        bindings[slot] = binding;
        Some(address)
    }
}
