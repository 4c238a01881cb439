//! Splits an object into its scalars, pointers and runs of bytes.

use std::collections::BTreeSet;
use std::ops::Range;

use ucsan_explorer::{Container, Variant, has_invariants, is_optional, node_element};
use ucsan_model::{Extent, Field, Input, InputObject, Shape, Type};

use super::path::Path;

/// Records and arrays are entered this deep; damaged debug information may hold a cycle.
const DEPTH_LIMIT: usize = 32;

pub struct TypedObject {
    /// What lies at offset 0.
    pub path: Path,
    pub ty: Option<Type>,
    /// The parts that the run read, in order.
    pub leaves: Vec<Leaf>,
}

impl TypedObject {
    pub fn is_record(&self) -> bool {
        matches!(
            self.ty.as_ref().map(Type::shape),
            Some(Shape::Record { .. })
        )
    }
}

/// A part of an object that is shown as one value.
#[derive(Clone, Debug)]
pub struct Leaf {
    pub path: Path,
    pub offset: i64,
    pub size: u64,
    /// For a bit-field, its lowest bit and its width.
    pub bits: Option<(u32, u32)>,
    pub form: Form,
    pub ty: Option<Type>,
    /// The valid C++ container whose number of elements this is, and where that starts.
    pub counts: Option<(Container, i64)>,
    /// The object of the C++ library in which it lies, if that is input byte by byte.
    pub invented: Option<Path>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Scalar,
    Pointer,
    /// `path` is the first of them.
    Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Selection {
    /// What the run read, and of a union the member that fits that best.
    Read,
    /// Every field, and every element that the input lists.
    All,
}

impl Leaf {
    fn new(path: Path, offset: i64, size: i64, form: Form, ty: Option<&Type>) -> Self {
        Self {
            path,
            offset,
            size: size as u64,
            bits: None,
            form,
            ty: ty.cloned(),
            counts: None,
            invented: None,
        }
    }

    pub fn range(&self) -> Range<i64> {
        self.offset..self.offset.saturating_add_unsigned(self.size)
    }

    pub fn shape(&self) -> Option<Shape> {
        self.ty.as_ref().map(Type::shape)
    }

    /// The type that the leaf is declared to point to.
    pub fn pointee(&self) -> Option<Type> {
        pointee(self.ty.as_ref()?)
    }

    pub fn is_function_pointer(&self) -> bool {
        matches!(self.pointee().map(|to| to.shape()), Some(Shape::Function))
    }
}

struct Walk<'a> {
    object: &'a InputObject,
    pointers: BTreeSet<i64>,
    /// The listed offsets that were read or hold a pointer, in order.
    used: Vec<i64>,
    selection: Selection,
    /// Whether the containers at this point of the walk were made valid.
    is_valid: bool,
    /// Whether the walk is within one that was.
    in_container: bool,
    /// The objects of the C++ library that were not, innermost first.
    invented: Vec<(Range<i64>, Path)>,
    leaves: Vec<Leaf>,
}

/// `followed` has the offsets of the object's pointers that lead to objects of their own.
pub(super) fn split(
    input: &Input,
    index: usize,
    typed: &TypedObject,
    followed: impl Iterator<Item = i64>,
    selection: Selection,
) -> Vec<Leaf> {
    let object = &input.objects[index];
    let pointers = object.pointers.iter().map(|&offset| offset.into());
    let pointers: BTreeSet<i64> = pointers.chain(followed).collect();
    let is_used = |at: &i64| object.was_read(*at) || pointers.contains(at);
    let mut walk = Walk {
        object,
        used: object.span().filter(is_used).collect(),
        pointers,
        selection,
        in_container: false,
        invented: Vec::new(),
        is_valid: input.objects[input.root(index)].is_parameter(),
        leaves: Vec::new(),
    };
    let indirect = object.pointer().is_some() || object.is_written_by_call();
    match &typed.ty {
        Some(ty) if indirect && !is_byte(ty) => walk.sequence(ty, &typed.path, input.size(index)),
        Some(ty) if !indirect => walk.value(ty, typed.path.clone(), 0, 0),
        _ => {}
    }
    // Where the code read a pointer, the declared type does not overrule it.
    walk.leaves.retain(|leaf| {
        let mut within = walk.pointers.range(leaf.range());
        selection == Selection::All
            || within.all(|&at| at == leaf.offset && leaf.form == Form::Pointer)
    });
    walk.remainder(&typed.path, typed.ty.as_ref(), indirect);
    for leaf in &mut walk.leaves {
        let around = (walk.invented.iter()).rfind(|(range, _)| range.contains(&leaf.offset));
        leaf.invented = around.map(|(_, path)| path.clone());
    }
    if selection == Selection::Read {
        walk.leaves.sort_by_key(|leaf| leaf.offset);
    }
    walk.leaves
}

/// What a pointer or reference type points to.
pub fn pointee(ty: &Type) -> Option<Type> {
    match ty.shape() {
        Shape::Pointer { to, .. } => Some(to),
        _ => None,
    }
}

fn is_byte(ty: &Type) -> bool {
    matches!(ty.shape(), Shape::Integer { character, .. } if character)
}

fn holds_pointer(ty: &Type) -> bool {
    let is_pointer = |field: &Field| matches!(field.ty.shape(), Shape::Pointer { .. });
    matches!(ty.shape(), Shape::Record { fields, .. } if fields.iter().any(is_pointer))
}

fn size_of(ty: &Type) -> Option<i64> {
    let size = ty.size()?;
    (size < 1 << 40).then_some(size as i64)
}

impl Walk<'_> {
    fn touched(&self, range: Range<i64>) -> bool {
        self.count_used(range) > 0
    }

    fn count_used(&self, range: Range<i64>) -> usize {
        let before = |end: i64| self.used.partition_point(|&at| at < end);
        before(range.end).saturating_sub(before(range.start))
    }

    /// What a pointer leads to: one value, or several side by side.
    fn sequence(&mut self, ty: &Type, path: &Path, bound: Option<u64>) {
        let (span, size) = (self.object.span(), size_of(ty).unwrap_or(1).max(1));
        let first = span.start.div_euclid(size);
        let end = (span.end - 1).div_euclid(size) + 1;
        let indices = match ty.shape() {
            Shape::Record { fields, .. } if fields.last().is_some_and(is_flexible) => 0..1,
            // What precedes a record is the rest of a larger one, not another of its kind.
            Shape::Record { .. } => first.max(0)..end.max(1),
            _ => first..end,
        };
        let alone = indices == (0..1) && bound.is_none_or(|bound| bound == size as u64);
        let is_record = matches!(ty.shape(), Shape::Record { .. });
        let extent = self.object.extent();
        let is_counted = matches!(extent, Some(Extent::Counted { guessed: false, .. }));
        for index in indices {
            let path = match index {
                0 if alone || is_record => path.clone(),
                _ => path.neighbour(index),
            };
            // Only a container's own elements are all made valid.
            let is_valid = index == 0 || is_counted;
            self.valid_if(is_valid, |walk| walk.value(ty, path, index * size, 0));
        }
    }

    fn valid_if(&mut self, condition: bool, part: impl FnOnce(&mut Self)) {
        let before = self.is_valid;
        self.is_valid &= condition;
        part(self);
        self.is_valid = before;
    }

    fn value(&mut self, ty: &Type, path: Path, offset: i64, depth: usize) {
        let listed = self.object.span();
        let size = size_of(ty).filter(|&size| size > 0);
        let size = size.unwrap_or(listed.end - offset);
        let shape = ty.shape();
        let mut reach = offset + size;
        if depth == 0 && matches!(shape, Shape::Record { .. }) {
            reach = reach.max(listed.end);
        }
        let skipped = self.selection == Selection::Read && !self.touched(offset..reach);
        if skipped || depth > DEPTH_LIMIT || size <= 0 {
            return;
        }
        let leaf = |path, form| Leaf::new(path, offset, size, form, Some(ty));
        match shape {
            Shape::Record { union, fields, .. } if union => {
                for member in self.members(&fields, offset..reach) {
                    self.valid_if(false, |walk| walk.field(member, &path, offset, depth + 1));
                }
            }
            Shape::Record { fields, .. } => self.record(ty, &fields, &path, offset..reach, depth),
            Shape::Array { element, .. } if is_byte(&element) => {
                self.leaves.push(leaf(path.element(0), Form::Bytes));
            }
            Shape::Array { element, .. } => {
                let step = size_of(&element).unwrap_or(1).max(1);
                let part = self.object.clip(offset..offset + size);
                for index in (part.start - offset) / step..(part.end - offset + step - 1) / step {
                    let is_valid = index < Container::MAX_ARRAY as i64;
                    let path = path.element(index);
                    let at = offset + index * step;
                    self.valid_if(is_valid, |walk| walk.value(&element, path, at, depth + 1));
                }
            }
            Shape::Pointer { .. } => self.leaves.push(leaf(path, Form::Pointer)),
            _ => self.leaves.push(leaf(path, Form::Scalar)),
        }
    }

    fn record(
        &mut self,
        ty: &Type,
        fields: &[Field],
        path: &Path,
        range: Range<i64>,
        depth: usize,
    ) {
        let (first, start, outer) = (self.leaves.len(), range.start, self.in_container);
        if let Some(variant) = Variant::of(ty).filter(|_| self.is_valid) {
            return self.variant(&variant, path, start, depth);
        }
        let container = Container::of(ty).filter(|_| self.is_valid);
        self.in_container |= container.is_some();
        let is_optional = is_optional(ty);
        for field in fields {
            match field.ty.shape() {
                // Its other member is a placeholder.
                Shape::Record { union, fields, .. } if union && is_optional => {
                    if let Some(value) = fields.iter().max_by_key(|member| member.ty.size()) {
                        let at = start + field.offset.min(1 << 40) as i64;
                        self.field(value, &path.member(&field.name), at, depth + 1);
                    }
                }
                _ => self.field(field, path, start, depth + 1),
            }
        }
        if let Some(container) = container {
            self.name_parts(container, node_element(ty), first, path, start);
        } else if !outer && has_invariants(ty) {
            self.invented.push((range, path.clone()));
        }
        self.in_container = outer;
    }

    fn variant(&mut self, variant: &Variant, path: &Path, start: i64, depth: usize) {
        let at = start + variant.index as i64;
        let index = self.object.byte(at);
        if let Some(ty) = variant.alternatives.get(usize::from(index)) {
            self.value(
                ty,
                path.member(&format!("get<{index}>()")),
                start,
                depth + 1,
            );
        }
        self.leaves
            .push(Leaf::new(path.member("index()"), at, 1, Form::Scalar, None));
    }

    /// Names the leaves from `first` on as the container's methods do. `in_nodes` is the type of
    /// the elements if they lie in nodes, for which the input has an array.
    fn name_parts(
        &mut self,
        container: Container,
        in_nodes: Option<Type>,
        first: usize,
        path: &Path,
        start: i64,
    ) {
        for leaf in &mut self.leaves[first..] {
            let offset = (leaf.offset - start) as u64;
            if offset == container.pointer && leaf.form == Form::Pointer {
                leaf.path = path.member(if in_nodes.is_some() {
                    "begin()"
                } else {
                    "data()"
                });
                leaf.ty = in_nodes.as_ref().map(Type::by_reference).or(leaf.ty.take());
            } else if Some(offset) == container.count() && leaf.size == 8 {
                (leaf.path, leaf.form, leaf.ty) = (path.member("size()"), Form::Scalar, None);
                leaf.counts = Some((container, start));
            }
        }
    }

    fn field(&mut self, field: &Field, record: &Path, start: i64, depth: usize) {
        let offset = start + field.offset.min(1 << 40) as i64;
        let path = record.member(if field.base { "" } else { &field.name });
        let Some((low, width)) = field.bits else {
            return self.value(&field.ty, path, offset, depth);
        };
        let size = (u64::from(low) + u64::from(width)).div_ceil(8) as i64;
        let mut leaf = Leaf::new(path, offset, size, Form::Scalar, Some(&field.ty));
        leaf.bits = field.bits;
        if self.selection == Selection::All || self.touched(leaf.range()) {
            self.leaves.push(leaf);
        }
    }

    /// The members to show of the union in `range`.
    fn members<'f>(&self, all: &'f [Field], range: Range<i64>) -> Vec<&'f Field> {
        if self.selection == Selection::All {
            return all.iter().collect();
        }
        // A string that was made valid is in its long form.
        let is_short = |member: &Field| self.in_container && !holds_pointer(&member.ty);
        let cost = |member: &&Field| (is_short(member), self.misfit(member, range.clone()));
        Vec::from_iter(all.iter().min_by_key(cost))
    }

    /// How badly a member of the union in `range` explains what the run read there.
    fn misfit(&self, member: &Field, range: Range<i64>) -> (bool, usize, bool) {
        let end = range.start + size_of(&member.ty).unwrap_or(0);
        let shape = member.ty.shape();
        let has_pointer = self.pointers.range(range.clone()).next().is_some();
        let wrong_kind = match shape {
            Shape::Record { .. } | Shape::Array { .. } => false,
            Shape::Pointer { .. } => !has_pointer,
            _ => has_pointer,
        };
        let own = self.object.clip(range.start..end.min(range.end));
        let unread = own.clone().count() - self.count_used(own);
        let unexplained = unread + self.count_used(end..range.end);
        let is_array = matches!(shape, Shape::Array { .. });
        (wrong_kind, unexplained, is_array)
    }

    /// Adds what the run read and no declared type explains.
    fn remainder(&mut self, path: &Path, ty: Option<&Type>, indirect: bool) {
        let span = self.object.span();
        let mut open = vec![true; self.object.bytes.len()];
        let slot = |at: i64| (at - span.start) as usize;
        let mut explained = BTreeSet::new();
        for leaf in &self.leaves {
            self.object
                .clip(leaf.range())
                .for_each(|at| open[slot(at)] = false);
            explained.extend((leaf.form == Form::Pointer).then_some(leaf.offset));
        }
        let untyped = self.leaves.is_empty() && ty.is_none() && !indirect;
        let leaf = |offset, size: i64, form, pointer: &str| {
            let path = match form {
                Form::Bytes if ty.map_or(indirect, is_byte) => path.neighbour(offset),
                _ if untyped && (offset..offset + size) == span => path.clone(),
                _ => path.reinterpreted(offset, pointer),
            };
            Leaf::new(path, offset, size, form, None)
        };
        for &at in self.pointers.difference(&explained) {
            self.object
                .clip(at..at + 8)
                .for_each(|at| open[slot(at)] = false);
            self.leaves.push(leaf(at, 8, Form::Pointer, "void **"));
        }
        // A buffer is shown whole, so that the offsets in it can be counted.
        let is_number = ty.is_none()
            && self.object.is_output()
            && matches!((span.start, span.end), (0, 2 | 4 | 8));
        let buffer = indirect && ty.is_none_or(is_byte) && self.pointers.is_empty() && !is_number;
        let wanted = |at: i64| open[slot(at)] && (buffer || self.object.was_read(at));
        let mut at = span.start;
        while at < span.end {
            let size = (at..span.end).take_while(|&at| wanted(at)).count() as i64;
            match size {
                0 => {}
                1 | 2 | 4 | 8 if !buffer => {
                    let pointer = format!("int{}_t *", size * 8);
                    self.leaves.push(leaf(at, size, Form::Scalar, &pointer));
                }
                _ => self.leaves.push(leaf(at, size, Form::Bytes, "uint8_t *")),
            }
            at += size.max(1);
        }
    }
}

fn is_flexible(field: &Field) -> bool {
    matches!(field.ty.shape(), Shape::Array { count, .. } if count.unwrap_or(0) == 0)
}
