//! What lies behind each input pointer: its type, from debug information, and its extent.
//!
//! An extent comes from a contract, or from names that make it evident, or for a string from seeing
//! the program look for its terminator. Anything else is lazy.

mod classes;
mod containers;
mod contracts;
mod evidence;
mod infer;
mod names;

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_model::{Field, GlobalId, Language, Parameter, Passing, Program, Shape, Type};
use ucsan_runtime::abi::{self, Extent, Origin, Pointee, Source};
use ucsan_solver::Byte;

pub(crate) use classes::role_of;
pub use classes::{has_invariants, is_optional};
pub use containers::Container;
pub(crate) use containers::members;

use crate::seed::{Binding, Seed};
use crate::{Error, Task};

/// A scalar in an input object.
#[derive(Clone)]
struct Spot {
    object: Source,
    offset: i32,
    ty: Type,
}

/// The extent of the object behind a pointer.
#[derive(Clone)]
enum Rule {
    Lazy,
    Fixed(u64),
    /// The elements of a C++ container or view, whose count is at this offset in the same parent.
    Elements(i32),
    Counted {
        length: Spot,
        guessed: bool,
    },
    String {
        guessed: bool,
    },
    /// Up to where this other pointer points.
    Until(Spot),
}

pub(crate) struct Shapes<'a> {
    program: &'a Program,
    task: &'a Task,
    parameters: Vec<Parameter>,
    containers: Vec<abi::Member>,
    pub has_cpp: bool,
    /// By the key of the object.
    declared: FxHashMap<u64, Rule>,
    known: Mutex<Known>,
}

/// What has been worked out during the search, by the keys of objects.
#[derive(Default)]
struct Known {
    types: FxHashMap<u64, Type>,
    /// As in `abi::Member`.
    layouts: FxHashMap<u64, u32>,
    bindings: FxHashMap<u64, Binding>,
    /// Objects of characters that may turn out to be strings.
    candidates: FxHashMap<u64, evidence::Candidate>,
    /// The pointers, as `Candidate::role`, that have.
    strings: FxHashSet<String>,
}

fn parameter(index: usize) -> Source {
    Source::new(Origin::Parameter, index as u64, 0)
}

fn target(pointer: &Type) -> Option<Type> {
    match pointer.shape() {
        Shape::Pointer { to, .. } => Some(to),
        _ => None,
    }
}

impl Spot {
    /// The object behind it, if it is a pointer.
    fn pointee(&self) -> Source {
        Source::new(Origin::Pointee, self.object.key(), self.offset)
    }
}

/// A pointer within a type, with the innermost struct that it is a field of.
struct Member {
    ty: Type,
    /// The struct's name and offset, its fields, and the index of this one.
    within: Option<(String, u64, Vec<Field>, usize)>,
    /// If it is the pointer of a C++ view, how long that is.
    view: Option<containers::Length>,
}

fn pointer_at(ty: &Type, offset: u64, start: u64, depth: u32) -> Option<Member> {
    match ty.shape() {
        Shape::Pointer { .. } if offset == start => Some(Member {
            ty: ty.clone(),
            within: None,
            view: None,
        }),
        Shape::Array { element, .. } => {
            let size = element.size().filter(|&size| size > 0)?;
            pointer_at(
                &element,
                offset,
                start + (offset - start) / size * size,
                depth.checked_sub(1)?,
            )
        }
        Shape::Record { fields, union, .. } => (0..fields.len()).rev().find_map(|index| {
            let field = &fields[index];
            let inside = offset.checked_sub(start + field.offset)?
                < field.ty.size().filter(|&size| size > 0).unwrap_or(u64::MAX);
            let mut member = pointer_at(
                &field.ty,
                offset,
                start + field.offset,
                depth.checked_sub(1).filter(|_| inside)?,
            )?;
            if !union && matches!(field.ty.shape(), Shape::Pointer { .. }) {
                member.within = Some((ty.resolved().name(), start, fields.clone(), index));
            }
            member.view = member.view.or_else(|| containers::view(ty, offset, start));
            Some(member)
        }),
        _ => None,
    }
}

impl<'a> Shapes<'a> {
    pub fn new(program: &'a Program, task: &'a Task) -> Result<Self, Error> {
        let parameters = program
            .signature(task.entry)
            .map(|signature| signature.parameters)
            .unwrap_or_default();
        let mut shapes = Self {
            program,
            task,
            parameters,
            containers: members(program, task.entry),
            has_cpp: program
                .units()
                .iter()
                .any(|unit| unit.language == Language::Cpp),
            declared: FxHashMap::default(),
            known: Mutex::default(),
        };
        for contract in &task.contracts {
            let (pointer, rule) = contracts::resolve(contract, &shapes.parameters)?;
            shapes.declared.insert(pointer.pointee().key(), rule);
        }
        Ok(shapes)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The pointer at an offset in an object, which may be an array of its type.
    fn member(&self, known: &Known, object: Source, offset: i32) -> Option<Member> {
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
        self.pointer_type(object, offset)
            .is_some_and(|ty| match ty.shape() {
                Shape::Pointer { to, reference } => reference || classes::holds_invariants(&to, 16),
                _ => false,
            })
    }

    /// The object, as yet with no address, for the pointer at an offset in `parent`.
    pub fn binding(&self, parent: Source, offset: i32) -> Binding {
        let source = Source::new(Origin::Pointee, parent.key(), offset);
        let (key, mut known) = (source.key(), self.known());
        if let Some(&binding) = known.bindings.get(&key) {
            return binding;
        }
        let member = self.member(&known, parent, offset);
        let ty = member.as_ref().and_then(|member| target(&member.ty));
        let layout = match Origin::from_number(parent.origin) {
            Some(Origin::Parameter) => (parent.place as u32).checked_add(1),
            _ => known.layouts.get(&parent.key()).copied(),
        };
        let container = layout.and_then(|layout| abi::Member::at(&self.containers, layout, offset));
        known
            .layouts
            .extend(container.map(|container| (key, container.target)));
        let mut rule = match (container, member.as_ref().and_then(|member| member.view)) {
            (Some(container), _) if container.is_container() => {
                Some(Rule::Elements(offset + container.length))
            }
            (_, Some(containers::Length::At(length))) => Some(Rule::Elements(length as i32)),
            (_, Some(containers::Length::Fixed(count))) => Some(Rule::Fixed(count)),
            _ => self.declared.get(&key).cloned(),
        };
        if let (None, Some(member), true) = (
            &rule,
            &member,
            self.task.infer_contracts && self.task.checkers.bounds,
        ) {
            rule = Some(self.infer(&mut known, key, parent, offset, member));
        }
        let size = ty.as_ref().and_then(Type::size).filter(|&size| size > 0);
        let mut pointee = Pointee {
            source,
            size: size.unwrap_or(1),
            ..Pointee::default()
        };
        let (extent, guessed) = match rule.unwrap_or(Rule::Lazy) {
            Rule::Lazy if self.task.switches.no_enlarge && size.is_some() => (Extent::Fixed, false),
            Rule::Lazy => (Extent::Lazy, false),
            Rule::Fixed(count) => {
                pointee.size = pointee.size.saturating_mul(count);
                (Extent::Fixed, false)
            }
            Rule::Elements(length) => {
                (
                    pointee.length_source,
                    pointee.length_offset,
                    pointee.length_bytes,
                ) = (parent, length, 8);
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
        known.types.extend(ty.map(|ty| (key, ty)));
        *known
            .bindings
            .entry(key)
            .or_insert(Binding { pointee, parent })
    }

    /// Whether a guessed string behind a pointer may be the start of a larger buffer to write to.
    pub fn is_writable(&self, parent: Source, offset: i32) -> bool {
        let key = self.binding(parent, offset).pointee.source.key();
        !self.declared.contains_key(&key)
            && self
                .known()
                .types
                .get(&key)
                .is_some_and(|ty| !ty.is_const())
    }

    /// The seed that a search starts from. It is all zero, but a buffer and its end start out together.
    pub fn first_seed(&self) -> Seed {
        let mut seed = Seed::default();
        for index in 0..self.parameters.len() {
            let binding = self.binding(parameter(index), 0);
            if binding.pointee.extent == Extent::Until as u8
                && let Some(address) = seed.bind(binding)
            {
                for object in [binding.parent.key(), binding.pointee.length_source.key()] {
                    seed.write(Byte { object, offset: 0 }, &address.to_le_bytes());
                }
            }
        }
        seed
    }

    /// A seed in which parameters that point to structs of one type are the same, if there are any.
    pub fn aliased(&self) -> Option<Seed> {
        let body = self.program.function(self.task.entry)?.body.as_ref()?;
        let mut firsts: FxHashMap<String, usize> = FxHashMap::default();
        let mut seed = self.first_seed();
        let words = seed.words().len();
        for argument in body.arguments.iter().filter(|argument| {
            matches!(
                argument.passing,
                Passing::Pointer {
                    restrict: false,
                    ..
                }
            )
        }) {
            let index = argument.parameter as usize;
            let Some(ty) = self
                .parameters
                .get(index)
                .filter(|parameter| !parameter.ty.is_hidden_reference())
                .and_then(|parameter| target(&parameter.ty))
            else {
                continue;
            };
            if self.binding(parameter(index), 0).pointee.extent != Extent::Lazy as u8
                || matches!(
                    ty.shape(),
                    Shape::Void
                        | Shape::Function
                        | Shape::Integer {
                            character: true,
                            ..
                        }
                )
            {
                continue;
            }
            let first = *firsts.entry(ty.resolved().name()).or_insert(index);
            if first != index {
                let binding = self.binding(parameter(first), 0);
                let address = seed
                    .binding(binding.pointee.source)
                    .map(|bound| bound.pointee.address)
                    .or_else(|| seed.bind(binding))?;
                for index in [first, index] {
                    seed.write(
                        Byte {
                            object: parameter(index).key(),
                            offset: 0,
                        },
                        &address.to_le_bytes(),
                    );
                }
            }
        }
        (seed.words().len() > words).then_some(seed)
    }
}
