//! The fields of a C++ container that are no input, since the runtime computes them.

use ucsan_runtime::abi::MemberKind;
use ucsan_seeds::view::{Leaf, View};

/// The characters that a string of this length has room for.
pub(super) fn allocation(length: u64) -> u64 {
    length.max(30).saturating_add(2) & !1
}

pub(super) fn counts_characters(leaf: &Leaf) -> bool {
    let kind = leaf.counts.and_then(|(container, _)| container.kind);
    matches!(kind, Some(MemberKind::String | MemberKind::FlaggedString))
}

/// Whether a pointer is a container's, which leads to its elements whatever the input says.
pub(super) fn owns(view: &View<'_>, object: usize, pointer: &Leaf) -> bool {
    let leaves = &view.objects[object].leaves;
    let mut all = leaves.iter().filter_map(|leaf| leaf.counts);
    all.any(|(container, start)| {
        container.kind.is_some() && start + container.pointer as i64 == pointer.offset
    })
}

/// What sets them in one object. `at` gives the address of an offset in that.
pub(super) fn statements(
    view: &View<'_>,
    object: usize,
    at: impl Fn(i64) -> String,
) -> Vec<String> {
    let mut lines = Vec::new();
    for leaf in &view.objects[object].leaves {
        let Some((container, start)) = leaf.counts else {
            continue;
        };
        let count = view.number(object, leaf) as u64;
        let pointer = start + container.pointer as i64;
        let capacity = start + container.capacity as i64;
        let element = view.leaf_at(object, pointer).and_then(Leaf::pointee);
        let element = element.and_then(|ty| ty.size()).unwrap_or(1);
        let mut set =
            |offset, value: &str| lines.push(format!("repro_point({}, {value});", at(offset)));
        match container.kind {
            Some(MemberKind::List) => {
                lines.push(format!("repro_list({}, {count}, {element});", at(pointer)))
            }
            Some(MemberKind::Tree) => lines.push(format!(
                "repro_tree({}, {count}, {element});",
                at(start + 8)
            )),
            Some(MemberKind::Vector) => {
                let size = count.saturating_mul(element);
                let end = format!("*(char **)({}) + {size}", at(pointer));
                set(leaf.offset, &end);
                set(capacity, &end);
            }
            Some(MemberKind::String) => {
                set(capacity, &format!("(void *){}", allocation(count) - 1))
            }
            Some(MemberKind::FlaggedString) => {
                set(capacity, &format!("(void *){}", allocation(count) | 1))
            }
            _ => {}
        }
    }
    lines
}
