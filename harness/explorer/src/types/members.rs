//! Where the containers of the C++ library lie among an entry's inputs.

use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_model::{FunctionId, Language, Program, Shape, Signature, Type};
use ucsan_runtime::abi::Member;

use super::classes;
use super::containers::{Container, Length};
use super::pointers::{pointer_at, target};

/// Types that are further from the parameters than so many others are left as they are.
const MAX_LAYOUTS: usize = 512;
const MAX_OFFSET: u64 = 32_768;

/// Walks the types that the parameters lead to.
#[derive(Default)]
struct Walk {
    members: Vec<Member>,
    /// By a type's name, and whether it is read-only.
    layouts: FxHashMap<(String, bool), u32>,
    open: std::collections::VecDeque<(u32, Type, bool)>,
}

impl Walk {
    fn layout(&mut self, ty: Type, read_only: bool) -> u32 {
        if !matches!(
            ty.shape(),
            Shape::Record { .. } | Shape::Pointer { .. } | Shape::Array { .. }
        ) {
            return 0;
        }
        let (next, is_full) = (
            Member::FIRST_TYPE + self.layouts.len() as u32,
            self.layouts.len() >= MAX_LAYOUTS,
        );
        let key = (ty.resolved().name(), read_only || ty.is_const());
        match self.layouts.get(&key) {
            Some(&layout) => layout,
            None if is_full => 0,
            None => {
                self.open.push_back((next, ty, key.1));
                self.layouts.insert(key, next);
                next
            }
        }
    }

    /// Adds what lies in a value of this type at an offset. `owner` has the fields of its layout.
    fn add(&mut self, owner: Member, ty: &Type, offset: u64, depth: u32) {
        let Some(depth) = depth.checked_sub(1).filter(|_| offset < MAX_OFFSET) else {
            return;
        };
        let here = Member {
            pointer: offset as u32,
            ..owner
        };
        match ty.shape() {
            Shape::Pointer { to, .. } => {
                let target = self.layout(to, false);
                self.members.push(Member { target, ..here });
            }
            Shape::Array { element, count } => {
                for index in 0..count.unwrap_or(0).min(Container::MAX_ARRAY) {
                    self.add(
                        owner,
                        &element,
                        offset + index * element.size().unwrap_or(0),
                        depth,
                    );
                }
            }
            Shape::Record {
                fields,
                union: false,
                ..
            } => match Container::of(ty) {
                Some(Container {
                    kind: Some(kind),
                    pointer,
                    length: Length::At(length),
                    capacity,
                }) => {
                    let Some(element) =
                        pointer_at(ty, pointer, 0, 32).and_then(|member| target(&member.ty))
                    else {
                        return;
                    };
                    let member = Member {
                        kind: kind as u8,
                        pointer: (offset + pointer) as u32,
                        length: length as i32 - pointer as i32,
                        capacity: capacity as i32 - pointer as i32,
                        element: element.size().unwrap_or(1) as u32,
                        target: self.layout(element, owner.read_only != 0),
                        ..owner
                    };
                    self.members.push(member);
                }
                _ => {
                    let is_optional = classes::is_optional(ty);
                    for field in fields {
                        let start = offset + field.offset;
                        match field.ty.shape() {
                            // Nothing reads the value of an empty one, so it may always be valid.
                            Shape::Record {
                                union: true,
                                fields,
                                ..
                            } if is_optional => fields
                                .iter()
                                .for_each(|value| self.add(owner, &value.ty, start, depth)),
                            _ => self.add(owner, &field.ty, start, depth),
                        }
                    }
                }
            },
            _ => {}
        }
    }
}

/// The containers that the parameters lead to, and the pointers on the way, sorted by layout.
pub(crate) fn members(program: &Program, entry: FunctionId) -> Vec<Member> {
    let is_cpp = program
        .unit(entry.unit())
        .is_some_and(|unit| unit.language == Language::Cpp);
    let Some(Signature { parameters, .. }) = is_cpp.then(|| program.signature(entry)).flatten()
    else {
        return Vec::new();
    };
    let mut walk = Walk::default();
    let roots = (1..Member::FIRST_TYPE).zip(parameters);
    walk.open
        .extend(roots.map(|(layout, parameter)| (layout, parameter.ty, false)));
    while let Some((layout, ty, read_only)) = walk.open.pop_front() {
        let stride = ty.size().unwrap_or(1) as u32;
        walk.add(
            Member {
                layout,
                stride,
                read_only: read_only.into(),
                ..Member::default()
            },
            &ty,
            0,
            32,
        );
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
