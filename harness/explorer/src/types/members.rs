//! Where the containers of the C++ library lie among an entry's inputs.

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_model::{FunctionId, Language, Program, Shape, Signature, Type};
use ucsan_runtime::abi::{Member, MemberKind};

use super::classes;
use super::containers::{Container, Variant, integer_key, node_element};
use super::pointers::{pointer_at, target};

/// Types that are further from the parameters than so many others are left as they are.
const MAX_LAYOUTS: usize = 512;
const MAX_OFFSET: u64 = 32_768;

/// Walks the types that the parameters lead to.
#[derive(Default)]
struct Walk {
    members: Vec<Member>,
    /// The number of each layout, by its type's name and whether it is read-only.
    layouts: FxHashMap<(String, bool), u32>,
    open: std::collections::VecDeque<(u32, Type, bool)>,
}

impl Walk {
    fn layout(&mut self, ty: Type, read_only: bool) -> u32 {
        let (Shape::Record { .. } | Shape::Pointer { .. } | Shape::Array { .. }) = ty.shape()
        else {
            return 0;
        };
        let next = Member::FIRST_TYPE + self.layouts.len() as u32;
        let key = (ty.resolved().name(), read_only || ty.is_const());
        match self.layouts.get(&key) {
            Some(&layout) => layout,
            None if self.layouts.len() >= MAX_LAYOUTS => 0,
            None => {
                self.open.push_back((next, ty, key.1));
                self.layouts.insert(key, next);
                next
            }
        }
    }

    /// Adds what lies in a value of this type at an offset. `owner` has the fields of its layout.
    fn add(&mut self, owner: Member, ty: &Type, offset: u64, depth: u32) {
        if depth == 0 || offset >= MAX_OFFSET {
            return;
        }
        if let Some(variant) = Variant::of(ty) {
            return self.variant(owner, &variant, offset, depth);
        }
        match ty.shape() {
            Shape::Pointer { to, .. } => {
                let member = Member {
                    pointer: offset as u32,
                    target: self.layout(to, false),
                    ..owner
                };
                self.members.push(member);
            }
            Shape::Array { element, count } => {
                let size = element.size().unwrap_or(0);
                for index in 0..count.unwrap_or(0).min(Container::MAX_ARRAY) {
                    self.add(owner, &element, offset + index * size, depth - 1);
                }
            }
            Shape::Record { fields, union, .. } if !union => match Container::of(ty) {
                Some(container) if container.kind.is_some() => {
                    let member = self.container(owner, ty, container, offset);
                    self.members.extend(member);
                }
                _ => {
                    for field in fields {
                        // Nothing reads the value of an empty optional, so it may always be valid.
                        let value = classes::optional_value(ty, &field);
                        let ty = value.map_or(field.ty, |value| value.ty);
                        self.add(owner, &ty, offset + field.offset, depth - 1);
                    }
                }
            },
            _ => {}
        }
    }

    fn variant(&mut self, owner: Member, variant: &Variant, offset: u64, depth: u32) {
        let index = (offset + variant.index) as u32;
        self.members.push(Member {
            kind: MemberKind::Variant as u8,
            pointer: index,
            element: variant.alternatives.len() as u32,
            ..owner
        });
        let Some(chosen) = variant.with_pointers else {
            return;
        };
        let first = self.members.len();
        self.add(owner, &variant.alternatives[chosen], offset, depth - 1);
        for member in &mut self.members[first..] {
            member.alternative = chosen as u8 + 1;
            member.selector = index as i32 - member.pointer as i32;
        }
    }

    fn container(&mut self, owner: Member, ty: &Type, parts: Container, at: u64) -> Option<Member> {
        let element =
            node_element(ty).or_else(|| target(&pointer_at(ty, parts.pointer, 0, 32)?.ty))?;
        let key = integer_key(ty).filter(|_| parts.kind == Some(MemberKind::Tree));
        let (key_bytes, key_signed) = key.unwrap_or_default();
        Some(Member {
            key_bytes,
            key_signed: key_signed.into(),
            kind: parts.kind? as u8,
            pointer: (at + parts.pointer) as u32,
            length: parts.count()? as i32 - parts.pointer as i32,
            capacity: parts.capacity as i32 - parts.pointer as i32,
            element: element.size().unwrap_or(1) as u32,
            target: self.layout(element, owner.read_only != 0),
            ..owner
        })
    }
}

/// The containers that the parameters lead to, and the pointers on the way, sorted by layout.
pub(crate) fn members(program: &Program, entry: FunctionId) -> Vec<Member> {
    let unit = program.unit(entry.unit());
    let is_cpp = unit.is_some_and(|unit| unit.language == Language::Cpp);
    let Some(Signature { parameters, .. }) = is_cpp.then(|| program.signature(entry)).flatten()
    else {
        return Vec::new();
    };
    let mut walk = Walk::default();
    let roots = (1..Member::FIRST_TYPE).zip(parameters);
    walk.open
        .extend(roots.map(|(layout, parameter)| (layout, parameter.ty, false)));
    while let Some((layout, ty, read_only)) = walk.open.pop_front() {
        let owner = Member {
            layout,
            stride: ty.size().unwrap_or(1) as u32,
            read_only: read_only.into(),
            ..Member::default()
        };
        walk.add(owner, &ty, 0, 32);
    }
    let mut wanted = FxHashSet::default();
    let matters = |member: &Member, wanted: &FxHashSet<u32>| {
        member.is_container() || wanted.contains(&member.target)
    };
    while walk.members.iter().fold(false, |grew, member| {
        (matters(member, &wanted) && wanted.insert(member.layout)) | grew
    }) {}
    walk.members.retain(|member| matters(member, &wanted));
    walk.members.truncate(Member::MOST);
    walk.members
}
