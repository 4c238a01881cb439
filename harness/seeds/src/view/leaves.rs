//! Splits an object into its scalars, pointers and runs of bytes.

use std::collections::BTreeSet;
use std::ops::Range;

use ucsan_explorer::{Container, has_invariants, is_optional};
use ucsan_model::{Extent, InputObject, Origin};
use ucsan_model::{Field, Shape, Type};

use super::{Path, View, bytes};

/// Records and arrays are entered this deep; damaged debug information may hold a cycle.
const DEPTH_LIMIT: usize = 32;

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
    pub fn range(&self) -> Range<i64> {
        self.offset..self.offset.saturating_add_unsigned(self.size)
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

impl View<'_> {
    /// In order of offset, but for the members of unions.
    pub fn leaves(&self, index: usize, selection: Selection) -> Vec<Leaf> {
        let (object, typed) = (&self.input.objects[index], &self.objects[index]);
        let pointers = object.pointers.iter().map(|&offset| offset.into());
        let pointers: BTreeSet<i64> = pointers.chain(self.child_offsets(index)).collect();
        let is_used = |at: &i64| bytes::was_read(object, *at) || pointers.contains(at);
        let mut walk = Walk {
            object,
            used: bytes::span(object).filter(is_used).collect(),
            pointers,
            selection,
            in_container: false,
            invented: Vec::new(),
            is_valid: matches!(
                self.input.objects[self.root(index)].origin,
                Origin::Parameter { .. }
            ),
            leaves: Vec::new(),
        };
        let indirect = matches!(
            object.origin,
            Origin::Pointee { .. } | Origin::Output { .. }
        ) && !object.origin.is_errno();
        let extent = bytes::extent(self.input, index);
        match &typed.ty {
            Some(ty) if indirect && !is_byte(ty) => walk.sequence(ty, &typed.path, extent),
            Some(ty) if !indirect => walk.value(ty, typed.path.clone(), 0, 0),
            _ => {}
        }
        // Where the code read a pointer, the declared type does not overrule it.
        let Walk {
            leaves, pointers, ..
        } = &mut walk;
        leaves.retain(|leaf| {
            let mut within = pointers.range(leaf.range());
            selection == Selection::All
                || within.all(|&at| at == leaf.offset && leaf.form == Form::Pointer)
        });
        walk.remainder(&typed.path, typed.ty.as_ref(), indirect);
        for leaf in &mut walk.leaves {
            let around = walk
                .invented
                .iter()
                .rfind(|(range, _)| range.contains(&leaf.offset));
            leaf.invented = around.map(|(_, path)| path.clone());
        }
        if selection == Selection::Read {
            walk.leaves.sort_by_key(|leaf| leaf.offset);
        }
        walk.leaves
    }
}

fn is_byte(ty: &Type) -> bool {
    matches!(
        ty.shape(),
        Shape::Integer {
            character: true,
            ..
        }
    )
}

fn holds_pointer(ty: &Type) -> bool {
    let is_pointer = |field: &Field| matches!(field.ty.shape(), Shape::Pointer { .. });
    matches!(ty.shape(), Shape::Record { fields, .. } if fields.iter().any(is_pointer))
}

fn size_of(ty: &Type) -> Option<i64> {
    i64::try_from(ty.size()?)
        .ok()
        .filter(|&size| size < 1 << 40)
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
    fn sequence(&mut self, ty: &Type, path: &Path, extent: Option<u64>) {
        let (span, size) = (bytes::span(self.object), size_of(ty).unwrap_or(1).max(1));
        let (first, end) = (
            span.start.div_euclid(size),
            (span.end - 1).div_euclid(size) + 1,
        );
        let indices = match ty.shape() {
            Shape::Record { fields, .. } if fields.last().is_some_and(is_flexible) => 0..1,
            // What precedes a record is the rest of a larger one, not another of its kind.
            Shape::Record { .. } => first.max(0)..end.max(1),
            _ => first..end,
        };
        let alone = indices == (0..1) && extent.is_none_or(|extent| extent == size as u64);
        let is_record = matches!(ty.shape(), Shape::Record { .. });
        let is_counted = matches!(
            self.object.origin,
            Origin::Pointee {
                extent: Extent::Counted { guessed: false, .. },
                ..
            }
        );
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
        let listed = bytes::span(self.object);
        let size = size_of(ty).filter(|&size| size > 0);
        let size = size.unwrap_or(listed.end - offset);
        let shape = ty.shape();
        let is_record = matches!(shape, Shape::Record { .. });
        let reach = if is_record && depth == 0 {
            listed.end.max(offset + size)
        } else {
            offset + size
        };
        let skipped = self.selection == Selection::Read && !self.touched(offset..reach);
        if skipped || depth > DEPTH_LIMIT || size <= 0 {
            return;
        }
        let leaf = |path, form| Leaf {
            path,
            offset,
            size: size as u64,
            bits: None,
            form,
            ty: Some(ty.clone()),
            counts: None,
            invented: None,
        };
        match shape {
            Shape::Record {
                union: true,
                mut fields,
                ..
            } => {
                if self.selection == Selection::Read {
                    // A string that was made valid is in its long form.
                    let is_short = |field: &Field| self.in_container && !holds_pointer(&field.ty);
                    let best = fields
                        .drain(..)
                        .min_by_key(|f| (is_short(f), self.misfit(f, offset..reach)));
                    fields.extend(best);
                }
                for field in &fields {
                    self.valid_if(false, |walk| walk.field(field, &path, offset, depth + 1));
                }
            }
            Shape::Record { fields, .. } => self.record(ty, &fields, &path, offset..reach, depth),
            Shape::Array { element, .. } if is_byte(&element) => {
                self.leaves.push(leaf(path.element(0), Form::Bytes));
            }
            Shape::Array { element, .. } => {
                let step = size_of(&element).unwrap_or(1).max(1);
                let part = bytes::clip(self.object, offset..offset + size);
                for index in (part.start - offset) / step..(part.end - offset + step - 1) / step {
                    self.valid_if(index < Container::MAX_ARRAY as i64, |walk| {
                        walk.value(
                            &element,
                            path.element(index),
                            offset + index * step,
                            depth + 1,
                        );
                    });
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
        let container = Container::of(ty).filter(|_| self.is_valid);
        self.in_container |= container.is_some();
        let is_optional = is_optional(ty);
        for field in fields {
            match field.ty.shape() {
                // Its other member is a placeholder.
                Shape::Record {
                    union: true,
                    fields: members,
                    ..
                } if is_optional => {
                    if let Some(value) = members.iter().max_by_key(|member| member.ty.size()) {
                        let path = path.member(&field.name);
                        self.field(
                            value,
                            &path,
                            start + field.offset.min(1 << 40) as i64,
                            depth + 1,
                        );
                    }
                }
                _ => self.field(field, path, start, depth + 1),
            }
        }
        if let Some(container) = container {
            self.name_parts(container, first, path, start);
        } else if !outer && has_invariants(ty) {
            self.invented.push((range, path.clone()));
        }
        self.in_container = outer;
    }

    /// Names the leaves from `first` on as the container's methods do.
    fn name_parts(&mut self, container: Container, first: usize, path: &Path, start: i64) {
        for leaf in &mut self.leaves[first..] {
            let offset = (leaf.offset - start) as u64;
            if offset == container.pointer && leaf.form == Form::Pointer {
                leaf.path = path.member("data()");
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
        let leaf = Leaf {
            path,
            offset,
            size: (u64::from(low) + u64::from(width)).div_ceil(8),
            bits: field.bits,
            form: Form::Scalar,
            ty: Some(field.ty.clone()),
            counts: None,
            invented: None,
        };
        if self.selection == Selection::All || self.touched(leaf.range()) {
            self.leaves.push(leaf);
        }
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
        let own = bytes::clip(self.object, range.start..end.min(range.end));
        let unread = own.clone().count() - self.count_used(own);
        (
            wrong_kind,
            unread + self.count_used(end..range.end),
            matches!(shape, Shape::Array { .. }),
        )
    }

    /// Adds what the run read and no declared type explains.
    fn remainder(&mut self, path: &Path, ty: Option<&Type>, indirect: bool) {
        let span = bytes::span(self.object);
        let mut open = vec![true; self.object.bytes.len()];
        let slot = |at: i64| (at - span.start) as usize;
        let mut explained = BTreeSet::new();
        for leaf in &self.leaves {
            bytes::clip(self.object, leaf.range()).for_each(|at| open[slot(at)] = false);
            explained.extend((leaf.form == Form::Pointer).then_some(leaf.offset));
        }
        let untyped = self.leaves.is_empty() && ty.is_none() && !indirect;
        let leaf = |offset, size: i64, form, pointer: &str| Leaf {
            path: match form {
                Form::Bytes if ty.is_some_and(is_byte) => path.neighbour(offset),
                Form::Bytes if ty.is_none() && indirect => path.neighbour(offset),
                _ if untyped && (offset..offset + size) == span => path.clone(),
                _ => path.reinterpreted(offset, pointer),
            },
            offset,
            size: size as u64,
            bits: None,
            form,
            ty: None,
            counts: None,
            invented: None,
        };
        for &at in self.pointers.difference(&explained) {
            bytes::clip(self.object, at..at + 8).for_each(|at| open[slot(at)] = false);
            self.leaves.push(leaf(at, 8, Form::Pointer, "void **"));
        }
        // A buffer is shown whole, so that the offsets in it can be counted.
        let is_number = ty.is_none()
            && matches!(self.object.origin, Origin::Output { .. })
            && matches!((span.start, span.end), (0, 2 | 4 | 8));
        let buffer = indirect && ty.is_none_or(is_byte) && self.pointers.is_empty() && !is_number;
        let wanted = |at: i64| open[slot(at)] && (buffer || bytes::was_read(self.object, at));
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
    matches!(
        field.ty.shape(),
        Shape::Array {
            count: None | Some(0),
            ..
        }
    )
}
