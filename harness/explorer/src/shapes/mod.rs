//! What lies behind each input pointer: its type, from debug information, and its extent.
//!
//! An extent comes from a contract, or from names that make it evident, or for a string from seeing
//! the program look for its terminator. Anything else is lazy.
//!
//! # How inputs are made
//!
//! - **An input is named by its origin:** a parameter, a global, the n-th result of a call site, or the
//!   object behind a pointer at some offset in another input. A seed keeps its meaning when the path changes.
//! - **Objects appear between runs.** A run that follows a pointer with no object ends, and is made again
//!   with one. Each object has address space to grow both ways, and the same address in every run.
//! - **An input pointer is a number for the solver.** If that puts it in another object, the two share it:
//!   this gives circular lists and `p < end` pairs. If the path demands a value such as `0x1234`, the pointer
//!   keeps it and still reaches its object. Parameters of one type are also tried as one object. All other
//!   objects are taken to be separate, and `complete` assumes so.
//! - **An object is lazy unless its extent is evident:** from `--buffer` or `--string`, from a length that is
//!   named after a pointer or follows it, from an `end` pointer that follows it, from a declared length, or
//!   from the program looking for a terminator. A lazy object may grow to 40,960 bytes, or to 512 KiB where
//!   `run` sees a struct that large.
//! - **A counted buffer could exist.** It is smaller than 1 TiB and its end does not wrap around, even on a
//!   path that never touches it. A negative length is still input until the buffer is touched. A harness's
//!   `data` is a constant, never null, and its `size` is at most 512 KiB.
//! - **A read at an input-dependent index is one expression** over up to 1,024 entries, and so are `strlen`,
//!   `memchr` and their kin. Where that is not possible, as for the length of a `memcpy`, the run concretises
//!   the value, and other runs try others: 64 for a length, 256 for an address and 32 for anything else. If
//!   more remain, the search is not complete.

mod contracts;
mod declared;
mod ends;
mod evidence;
mod infer;
mod rule;

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use ucsan_model::{FunctionId, GlobalId, Language, Parameter, Passing, Program, Shape, Type};
use ucsan_runtime::abi::{self, Extent, Origin, Pointee, Source};
use ucsan_solver::Byte;

use crate::error::TaskError;
use crate::executor::{Binding, RawInput, Trace, pointee_of};
use crate::task::Task;
use crate::types::{
    self, Length, PointerField, is_byte, is_integer, is_record, members, pointer_at, target,
};
use declared::Bound;
use evidence::Evidence;
pub(crate) use rule::parameter;
use rule::{Rule, Spot};

pub(crate) struct Shapes<'a> {
    program: &'a Program,
    entry: FunctionId,
    /// Whether extents that no contract gives are guessed.
    infers: bool,
    no_enlarge: bool,
    parameters: Vec<Parameter>,
    /// For each parameter, the length that it is declared with.
    bounds: Vec<Option<Bound>>,
    containers: Vec<abi::Member>,
    pub has_cpp: bool,
    /// The rules that contracts give, by the key of the object.
    declared: FxHashMap<u64, Rule>,
    known: Mutex<Known>,
}

/// What has been worked out during the search, by the keys of objects.
#[derive(Default)]
struct Known {
    types: FxHashMap<u64, Type>,
    /// The layout of each object, numbered as in `abi::Member`.
    layouts: FxHashMap<u64, u32>,
    bindings: FxHashMap<u64, Binding>,
    doubtful: FxHashMap<u64, Doubtful>,
    evidence: Evidence,
}

/// A lazy object that may have an end.
struct Doubtful {
    /// That of its pointer.
    name: String,
    /// That of one element.
    size: u64,
    is_struct: bool,
}

impl<'a> Shapes<'a> {
    pub fn new(program: &'a Program, task: &Task) -> Result<Self, TaskError> {
        let signature = program.signature(task.entry);
        let parameters = signature.map_or(Vec::new(), |signature| signature.parameters);
        let mut declared = FxHashMap::default();
        if program.is_harness(task.entry)
            && let Some(size) = parameters.get(1)
        {
            let length = Spot::parameter(1, &size.ty);
            let guessed = false;
            let data = pointee_of(parameter(0), 0);
            declared.insert(data.key(), Rule::Counted { length, guessed });
        }
        for contract in &task.contracts {
            let (pointer, rule) = contracts::resolve(contract, &parameters)?;
            declared.insert(pointer.pointee().key(), rule);
        }
        let mut units = program.units().iter();
        Ok(Self {
            program,
            entry: task.entry,
            infers: task.infer_contracts && task.checkers.bounds,
            no_enlarge: task.switches.no_enlarge,
            bounds: declared::bounds(program, task.entry, &parameters),
            parameters,
            containers: members(program, task.entry),
            has_cpp: units.any(|unit| unit.language == Language::Cpp),
            declared,
            known: Mutex::default(),
        })
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether this run shows an object to be a string, so that the search has to start again.
    pub fn learn(&self, trace: &Trace) -> bool {
        let mut known = self.known();
        let has_learnt = known.evidence.learn(trace);
        if has_learnt {
            known.bindings.clear();
            known.doubtful.clear();
        }
        has_learnt
    }

    /// The pointers whose objects this run took outside their first element, though they may have an end.
    /// A struct that it took below its start is a member of something larger, as with `container_of`.
    pub fn outgrown(&self, trace: &Trace) -> Vec<String> {
        let known = self.known();
        let name = |record: &abi::InputRecord| {
            let object = known.doubtful.get(&record.key)?;
            let is_outside = if record.low < 0 {
                !object.is_struct
            } else {
                record.high as u64 > object.size
            };
            is_outside.then(|| object.name.clone())
        };
        trace.inputs.iter().filter_map(name).collect()
    }

    /// The index of the parameter that is itself the pointer at an offset in `parent`.
    fn parameter_at(parent: Source, member: &PointerField) -> Option<usize> {
        (parent.origin == Origin::Parameter as u32 && member.within.is_none())
            .then_some(parent.place as usize)
    }

    /// The extent that the type of a pointer states: that of a reference to an array, or of `mac[6]`.
    fn stated(&self, evidence: &Evidence, parent: Source, member: &PointerField) -> Option<Rule> {
        if let Shape::Pointer {
            to,
            reference: true,
        } = member.ty.shape()
            && matches!(to.shape(), Shape::Array { count: Some(_), .. })
        {
            return Some(Rule::Fixed(1));
        }
        let index = Self::parameter_at(parent, member)?;
        match self.bounds.get(index)? {
            Some(Bound::Count(count)) if !evidence.strings.contains(&index.to_string()) => {
                Some(Rule::Fixed(*count))
            }
            _ => None,
        }
    }

    /// The name of a pointer to a lazy object, if something suggests that the object has an end: it is
    /// a struct, it is declared as an array, there is a number beside it, or it is of a type that often
    /// has a terminator. Where nothing does, the size that the function needs is its contract.
    fn doubtful_name(&self, parent: Source, member: &PointerField) -> Option<String> {
        let element = target(&member.ty)?;
        let is_struct = is_record(&element);
        let may_be_terminated = target(&element).is_some()
            || element.is_const()
                && (infer::is_plain_char(&member.ty) || element.name().contains("wchar_t"));
        if let Some(within) = &member.within {
            let has_number = within.fields.iter().any(|field| is_integer(&field.ty));
            return (is_struct || has_number || may_be_terminated)
                .then(|| within.fields[within.index].name.clone());
        }
        let index = Self::parameter_at(parent, member)?;
        let has_number = self.parameters.iter().any(|other| is_integer(&other.ty));
        let is_array = self.bounds.get(index)?.is_some();
        (is_struct || has_number || is_array || may_be_terminated)
            .then(|| self.parameters[index].name.clone())
    }

    /// The pointer at an offset in an object, which may be an array of its type.
    fn member(&self, known: &Known, object: Source, offset: i32) -> Option<PointerField> {
        let ty = match Origin::from_number(object.origin)? {
            Origin::Parameter => self.parameters.get(object.place as usize)?.ty.clone(),
            Origin::Global => self.program.global_type(GlobalId(object.place))?,
            _ => known.types.get(&object.key())?.clone(),
        };
        let offset = u64::try_from(offset).ok()?;
        let size = ty.size().filter(|&size| size > 0)?;
        pointer_at(&ty, offset, 0, 32).or_else(|| pointer_at(&ty, offset, offset / size * size, 32))
    }

    pub fn pointer_type(&self, object: Source, offset: i32) -> Option<Type> {
        Some(self.member(&self.known(), object, offset)?.ty)
    }

    /// Whether a pointer leads to a C++ object, which no other object overlaps in part.
    pub fn is_whole(&self, object: Source, offset: i32) -> bool {
        match self.pointer_type(object, offset).map(|ty| ty.shape()) {
            Some(Shape::Pointer { to, reference }) => reference || types::holds_invariants(&to, 16),
            _ => false,
        }
    }

    /// The address of the object behind a pointer, which this adds to the input if it has none.
    pub fn address(&self, input: &mut RawInput, parent: Source, offset: i32) -> Option<u64> {
        let known = input.address_of(pointee_of(parent, offset));
        known.or_else(|| input.bind(self.binding(parent, offset)))
    }

    /// The object, as yet with no address, for the pointer at an offset in `parent`.
    pub fn binding(&self, parent: Source, offset: i32) -> Binding {
        let source = pointee_of(parent, offset);
        let key = source.key();
        let mut known = self.known();
        if let Some(&binding) = known.bindings.get(&key) {
            return binding;
        }
        let member = self.member(&known, parent, offset);
        let layout = match Origin::from_number(parent.origin) {
            Some(Origin::Parameter) => (parent.place as u32).checked_add(1),
            _ => known.layouts.get(&parent.key()).copied(),
        };
        let container = layout.and_then(|layout| abi::Member::at(&self.containers, layout, offset));
        if let Some(container) = container {
            known.layouts.insert(key, container.target);
        }
        let ty = member.as_ref().and_then(|member| match container {
            Some(container) if container.has_nodes() => member.elements.clone(),
            _ => target(&member.ty),
        });
        let view = member.as_ref().and_then(|member| member.view);
        let rule = match (container, view, self.declared.get(&key), &member) {
            (Some(container), ..) if container.is_container() => {
                Rule::Elements(offset + container.length)
            }
            (_, Some(Length::At(length)), ..) => Rule::Elements(length as i32),
            (_, Some(Length::Fixed(count)), ..) => Rule::Fixed(count),
            (_, _, Some(declared), _) => declared.clone(),
            (.., Some(member)) if self.infers => {
                let evidence = &mut known.evidence;
                match infer::rule(&self.parameters, evidence, parent, offset, member) {
                    Rule::Lazy => self.stated(evidence, parent, member).unwrap_or(Rule::Lazy),
                    rule => rule,
                }
            }
            _ => Rule::Lazy,
        };
        let size = ty.as_ref().and_then(Type::size).filter(|&size| size > 0);
        if self.infers
            && matches!(rule, Rule::Lazy)
            && let Some(size) = size
            && let Some(name) = member
                .as_ref()
                .and_then(|member| self.doubtful_name(parent, member))
        {
            let is_struct = ty.as_ref().is_some_and(is_record);
            known.doubtful.insert(
                key,
                Doubtful {
                    name,
                    size,
                    is_struct,
                },
            );
        }
        let mut pointee = Pointee {
            source,
            size: size.unwrap_or(1),
            ..Pointee::default()
        };
        let (extent, guessed) = match rule {
            Rule::Lazy if self.no_enlarge && size.is_some() => (Extent::Fixed, false),
            Rule::Lazy => (Extent::Lazy, false),
            Rule::Fixed(count) => {
                pointee.size = pointee.size.saturating_mul(count);
                (Extent::Fixed, false)
            }
            Rule::Elements(length) => {
                pointee.length_source = parent;
                pointee.length_offset = length;
                pointee.length_bytes = 8;
                (Extent::Counted, false)
            }
            Rule::Counted { length, guessed } => {
                (pointee.length_source, pointee.length_offset) = (length.object, length.offset);
                pointee.length_bytes = length.ty.size().unwrap_or(8).clamp(1, 8) as u8;
                pointee.length_signed =
                    matches!(length.ty.shape(), Shape::Integer { signed: true, .. }).into();
                (Extent::Counted, guessed)
            }
            Rule::Until(end) => {
                (pointee.length_source, pointee.length_offset) = (end.object, end.offset);
                (Extent::Until, false)
            }
            Rule::String { guessed } => {
                pointee.growable = (guessed && ty.as_ref().is_some_and(|ty| !ty.is_const())).into();
                (Extent::String, guessed)
            }
        };
        (pointee.extent, pointee.guessed) = (extent as u8, guessed.into());
        self.mark_end(parent, &mut pointee);
        known.types.extend(ty.map(|ty| (key, ty)));
        let binding = Binding { pointee, parent };
        *known.bindings.entry(key).or_insert(binding)
    }

    fn mark_end(&self, parent: Source, pointee: &mut Pointee) {
        let is_parameter = parent.origin == Origin::Parameter as u32 && pointee.source.detail == 0;
        if self.infers && is_parameter && pointee.extent == Extent::Lazy as u8 {
            ends::mark(&self.parameters, parent.place as usize, pointee);
        }
    }

    /// Adds to the object of a stored input what the format leaves out.
    pub fn restore(&self, stored: &mut Binding) {
        stored.pointee.growable = self.is_writable(stored).into();
        self.mark_end(stored.parent, &mut stored.pointee);
    }

    /// Whether a guessed string behind a pointer may be the start of a larger buffer to write to.
    fn is_writable(&self, stored: &Binding) -> bool {
        let binding = self.binding(stored.parent, stored.pointee.source.detail);
        let key = binding.pointee.source.key();
        let is_mutable = |ty: &Type| !ty.is_const();
        !self.declared.contains_key(&key) && self.known().types.get(&key).is_some_and(is_mutable)
    }

    /// The parameters that are certain to point to a counted buffer.
    pub fn buffers(&self) -> Vec<Binding> {
        let all = (0..self.parameters.len()).map(|index| self.binding(parameter(index), 0));
        let is_counted = |binding: &Binding| binding.pointee.extent == Extent::Counted as u8;
        let counted = all.filter(is_counted);
        counted
            .filter(|binding| binding.pointee.guessed == 0)
            .collect()
    }

    /// The input that a search starts from. It is all zero, but a buffer and its end start out
    /// together, and the data of a harness is never null.
    pub fn first_input(&self) -> RawInput {
        let mut input = RawInput::default();
        for index in 0..self.parameters.len() {
            let binding = self.binding(parameter(index), 0);
            if binding.pointee.extent == Extent::Until as u8
                && let Some(address) = input.bind(binding)
            {
                for object in [binding.parent.key(), binding.pointee.length_source.key()] {
                    input.write(Byte { object, offset: 0 }, &address.to_le_bytes());
                }
            }
        }
        if self.program.is_harness(self.entry)
            && !self.parameters.is_empty()
            && let Some(address) = self.address(&mut input, parameter(0), 0)
        {
            input.write(Byte::new(parameter(0).key(), 0), &address.to_le_bytes());
        }
        input
    }

    /// An input in which parameters that point to structs of one type are the same, if there are any.
    pub fn aliased(&self) -> Option<RawInput> {
        let body = self.program.body(self.entry)?;
        let mut firsts: FxHashMap<String, usize> = FxHashMap::default();
        let mut input = self.first_input();
        let words = input.words().len();
        for argument in &body.arguments {
            let index = argument.parameter as usize;
            if let Passing::Pointer { restrict, .. } = argument.passing
                && !restrict
                && let Some(Parameter { ty: pointer, .. }) = self.parameters.get(index)
                && !pointer.is_hidden_reference()
                && let Some(ty) = target(pointer)
                && self.binding(parameter(index), 0).pointee.extent == Extent::Lazy as u8
                && !is_byte(&ty)
                && !matches!(ty.shape(), Shape::Function)
            {
                let first = *firsts.entry(ty.resolved().name()).or_insert(index);
                if first != index {
                    let address = self.address(&mut input, parameter(first), 0)?;
                    for index in [first, index] {
                        input.write(Byte::new(parameter(index).key(), 0), &address.to_le_bytes());
                    }
                }
            }
        }
        (input.words().len() > words).then_some(input)
    }
}
