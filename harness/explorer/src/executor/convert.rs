//! Between the [`RawInput`] that the runtime reads and the [`Input`] that users store and edit.

use rustc_hash::FxHashMap;
use ucsan_model::{Extent, GlobalId, Input, InputObject, Origin, SiteId};
use ucsan_runtime::abi::layout::{self, MAX_TOUCHED};
use ucsan_runtime::abi::{self, ExprRecord, Pointee, Source};
use ucsan_solver::Byte;

use super::input::{Binding, RawInput, pointee_of};
use super::trace::{InputNode, Trace};
use crate::error::{InputError, TaskError};

// The model names these without depending on the runtime, which takes clang to build.
const _: () = assert!(
    ucsan_model::ERRNO_AFTER == abi::ERRNO_AFTER
        && ucsan_model::ERRNO_AT_ENTRY == abi::ERRNO_AT_ENTRY
        && ucsan_model::VARIADIC == abi::VARIADIC
);

/// A buffer up to this size is listed whole, whatever the run touched.
const WHOLE_BUFFER: u64 = 256;

/// The input of one run.
#[derive(Default)]
pub(crate) struct Gathered {
    pub input: Input,
    indices: FxHashMap<u64, usize>,
}

struct Gatherer<'a> {
    raw: &'a RawInput,
    nodes: FxHashMap<u64, Vec<InputNode>>,
    ranges: FxHashMap<u64, (i32, i32)>,
    bindings: FxHashMap<Source, Binding>,
    gathered: Gathered,
}

impl Gathered {
    pub fn new(trace: &Trace, raw: &RawInput) -> Self {
        let mut gatherer = Gatherer {
            raw,
            nodes: FxHashMap::default(),
            ranges: FxHashMap::default(),
            bindings: FxHashMap::default(),
            gathered: Self::default(),
        };
        for record in trace.inputs {
            let range = (record.low, record.high);
            gatherer.ranges.insert(record.key, range);
        }
        for &binding in raw.bindings() {
            gatherer.bindings.insert(binding.pointee.source, binding);
        }
        for input in trace.input_nodes() {
            let nodes = gatherer.nodes.entry(input.first.object).or_default();
            nodes.push(input);
        }
        for record in trace.inputs {
            if record.low != record.high || record.source.origin == abi::Origin::Pointee as u32 {
                gatherer.add(record.source);
            }
        }
        gatherer.gathered
    }

    pub fn index_of(&self, key: u64) -> Option<usize> {
        self.indices.get(&key).copied()
    }
}

impl Gatherer<'_> {
    /// Adds an object after those that it refers to.
    fn add(&mut self, source: Source) -> Option<usize> {
        let key = source.key();
        if let Some(index) = self.gathered.index_of(key) {
            return Some(index);
        }
        let site = SiteId(source.place);
        let detail = source.detail as u32;
        let mut size = None;
        let origin = match abi::Origin::from_number(source.origin)? {
            abi::Origin::Parameter => Origin::Parameter {
                index: source.place as u32,
            },
            abi::Origin::Global => Origin::Global {
                global: GlobalId(source.place),
            },
            abi::Origin::Result => Origin::Result {
                site,
                occurrence: detail,
            },
            abi::Origin::Output => Origin::Output {
                site,
                occurrence: detail >> 8,
                argument: detail & 0xff,
            },
            abi::Origin::Tail => return None,
            abi::Origin::Pointee => {
                // Taking it out ends a cycle through lengths.
                let binding = self.bindings.remove(&source)?;
                let parent = self.add(binding.parent)?;
                let extent;
                (extent, size) = self.extent(&binding);
                Origin::Pointee {
                    parent,
                    offset: source.detail,
                    address: binding.pointee.address,
                    extent,
                }
            }
        };
        let object = self.object(origin, key, size);
        let index = self.gathered.input.objects.len();
        self.gathered.input.objects.push(object);
        self.gathered.indices.insert(key, index);
        Some(index)
    }

    /// An object's extent, and the size that it has in this input.
    fn extent(&mut self, binding: &Binding) -> (Extent, Option<u64>) {
        let pointee = &binding.pointee;
        let guessed = pointee.guessed != 0;
        match abi::Extent::from_number(pointee.extent) {
            Some(abi::Extent::Fixed) => (Extent::Fixed { size: pointee.size }, Some(pointee.size)),
            Some(abi::Extent::Until) => {
                let end = self.raw.read(binding.length(), 8) as u64;
                let size = end.wrapping_sub(pointee.address).min(MAX_TOUCHED);
                (Extent::Fixed { size }, Some(size))
            }
            Some(abi::Extent::String) => {
                let is_set = |&at: &i32| self.raw.get(Byte::new(pointee.source.key(), at)) != 0;
                let length = (0..MAX_TOUCHED as i32).take_while(is_set).count();
                (Extent::String { guessed }, Some(length as u64 + 1))
            }
            Some(abi::Extent::Counted) => {
                let count = self.raw.read(binding.length(), pointee.length_bytes.into()) as u64;
                let size = count.saturating_mul(pointee.size);
                let counted = |object: usize| Extent::Counted {
                    object,
                    offset: pointee.length_offset,
                    width: pointee.length_bytes,
                    signed: pointee.length_signed != 0,
                    element: pointee.size as u32,
                    guessed,
                };
                let holder = self.add(pointee.length_source);
                (holder.map_or(Extent::Fixed { size }, counted), Some(size))
            }
            _ => (Extent::Lazy, None),
        }
    }

    fn object(&mut self, origin: Origin, key: u64, size: Option<u64>) -> InputObject {
        let nodes = self.nodes.remove(&key).unwrap_or_default();
        // Only a damaged record reaches further.
        let limit = match origin {
            Origin::Global { .. } => 1 << 26,
            _ => MAX_TOUCHED as i32,
        };
        let (low, high) = self.ranges.get(&key).copied().unwrap_or_default();
        let low = low.clamp(-limit, limit);
        let high = high.clamp(low, limit);
        let is_string = match origin {
            Origin::Pointee { extent, .. } => matches!(extent, Extent::String { .. }),
            _ => false,
        };
        let (start, end) = match size {
            Some(size) if size <= WHOLE_BUFFER || is_string => (0, size as i32),
            Some(size) => (0, size.min(high.max(0) as u64) as i32),
            None => (low, high),
        };
        let length = (end - start) as usize;
        let mut object = InputObject {
            origin,
            key,
            start,
            bytes: vec![0; length],
            read: vec![false; length],
            pointers: Vec::new(),
        };
        let index = |at: i32| (start..end).contains(&at).then(|| (at - start) as usize);
        for (offset, byte) in self.raw.bytes_of(key) {
            if let Some(index) = index(offset) {
                object.bytes[index] = byte;
            }
        }
        for input in nodes {
            let bytes = &input.node.value.to_le_bytes()[..input.bytes() as usize];
            for (offset, &byte) in (input.first.offset..).zip(bytes) {
                if let Some(index) = index(offset) {
                    object.bytes[index] = byte;
                    object.read[index] |= input.has(ExprRecord::READ);
                }
            }
            if input.is_pointer() {
                object.pointers.push(input.first.offset);
            }
        }
        object.pointers.sort_unstable();
        object.pointers.dedup();
        object
    }
}

fn invalid(index: usize, why: InputError) -> TaskError {
    TaskError::Input { index, why }
}

/// The form of an input that the runtime reads. `restore` adds what an [`Input`] does not say of an object.
pub(crate) fn to_raw(input: &Input, restore: impl Fn(&mut Binding)) -> Result<RawInput, TaskError> {
    let mut sources: Vec<Source> = Vec::new();
    for (index, object) in input.objects.iter().enumerate() {
        sources.push(match object.origin {
            Origin::Parameter { index } => Source::new(abi::Origin::Parameter, index.into(), 0),
            Origin::Global { global } => Source::new(abi::Origin::Global, global.0, 0),
            Origin::Result { site, occurrence } => {
                Source::new(abi::Origin::Result, site.0, occurrence as i32)
            }
            Origin::Output {
                site,
                occurrence,
                argument,
            } => {
                let detail = occurrence << 8 | argument & 0xff;
                Source::new(abi::Origin::Output, site.0, detail as i32)
            }
            Origin::Pointee { parent, offset, .. } => {
                let misplaced = invalid(index, InputError::BeforeParent);
                pointee_of(*sources.get(parent).ok_or(misplaced)?, offset)
            }
        });
    }
    let mut raw = RawInput::default();
    for ((index, object), &source) in input.objects.iter().enumerate().zip(&sources) {
        if object.start.unsigned_abs() as usize + object.bytes.len() > 1 << 27 {
            return Err(invalid(index, InputError::TooLarge));
        }
        raw.write(Byte::new(source.key(), object.start), &object.bytes);
        let Origin::Pointee {
            parent,
            address,
            extent,
            ..
        } = object.origin
        else {
            continue;
        };
        let mut pointee = Pointee {
            source,
            address,
            ..Pointee::default()
        };
        pointee.extent = match extent {
            Extent::Lazy => abi::Extent::Lazy,
            Extent::Fixed { size } => {
                pointee.size = size;
                abi::Extent::Fixed
            }
            Extent::Counted {
                object,
                offset,
                width,
                signed,
                element,
                guessed,
            } => {
                let missing = invalid(index, InputError::NoLength);
                pointee.length_source = *sources.get(object).ok_or(missing)?;
                pointee.length_offset = offset;
                pointee.length_bytes = width;
                pointee.length_signed = signed.into();
                pointee.size = element.into();
                pointee.guessed = guessed.into();
                abi::Extent::Counted
            }
            Extent::String { guessed } => {
                pointee.guessed = guessed.into();
                abi::Extent::String
            }
        } as u8;
        let parent = sources[parent];
        let mut binding = Binding { pointee, parent };
        restore(&mut binding);
        if layout::pointee_slot(address).is_none() || raw.bind(binding).is_none() {
            return Err(invalid(index, InputError::Address));
        }
    }
    Ok(raw)
}
