//! Makes libstdc++'s lists, maps and sets in an input object valid.
//!
//! The input of one is that of a vector: a count and an array. Each element moves into a heap node of
//! its own, so that it can be erased. The count splits the path, so all this waits for the first read.

use super::detail::Kind;
use super::expr::Value;
use super::{containers, heap, inputs, locate, pointees, run, trace};
use crate::abi::{Member, MemberKind, Op};
use crate::objects::{self, Object};
use crate::{memory, shadow};

/// A tree of so many has a root and at most two red leaves.
const MOST: usize = 3;

/// The offsets of the links in a list's nodes, and then of the element. Its head is such a node.
const NEXT: i32 = 0;
const PREVIOUS: i32 = 8;
const LIST_ELEMENT: u64 = 16;

/// The same for a tree. The parent of its header is the root, and its children are the two ends.
const COLOUR: i32 = 0;
const PARENT: i32 = 8;
const LEFT: i32 = 16;
const RIGHT: i32 = 24;
const TREE_ELEMENT: u64 = 32;
const RED: u64 = 0;
const BLACK: u64 = 1;

/// A node, or the head within the container.
#[derive(Clone, Copy)]
struct Node {
    object: Object,
    offset: i32,
}

impl Node {
    fn set(self, field: i32, number: u64) {
        containers::store(self.object, self.offset + field, Value::word(number), 0);
    }

    fn link(self, field: i32, to: Self) {
        let address = Value::word(to.object.at(to.offset));
        let provenance = to.object.provenance();
        containers::store(self.object, self.offset + field, address, provenance);
    }
}

fn is_list(member: &Member) -> bool {
    member.kind == MemberKind::List as u8
}

/// The most elements. One is in order whatever its key and the comparison are.
pub fn most(member: &Member) -> u64 {
    if is_list(member) || member.key_bytes != 0 {
        MOST as u64
    } else {
        1
    }
}

/// The offset of the head from the member's pointer.
fn head_offset(member: &Member) -> i32 {
    if is_list(member) { -NEXT } else { -PARENT }
}

/// Builds the containers of which a range of an input object holds an unread part.
pub fn before_read(object: Object, record: u32, address: u64, length: u64) {
    let Some(layout) = pointees::layout(object) else {
        return;
    };
    let start = address.wrapping_sub(object.base()) as i64;
    for member in containers::containers(layout).filter(|member| member.has_nodes()) {
        let stride = u64::from(member.stride.max(1));
        let copies = match object.kind() {
            Kind::Lazy => 1,
            _ => object.size() / stride,
        };
        let first = start.max(0) as u64 / stride;
        for copy in first..copies.min((start + length as i64).max(0) as u64 / stride + 1) {
            let at = (copy * stride) as i32 + member.pointer as i32;
            let low = start.max((at + head_offset(member)).into());
            let high = (start + length as i64).min((at + member.length + 8).into());
            if low < high && shadow::any(object.at(low as i32), (high - low) as u64, shadow::UNREAD)
            {
                build(run::current_site(), object, record, at, member);
            }
        }
    }
}

fn build(site: u64, object: Object, record: u32, at: i32, member: &Member) {
    let length = containers::length(site, record, at, member);
    let is_length = |&count: &u64| trace::choose(site, length.with(Op::Eq, count), 10);
    let count = (0..most(member)).find(is_length).unwrap_or(most(member));
    let offset = at + head_offset(member);
    let head = Node { object, offset };
    let mut nodes = [head; MOST];
    let nodes = &mut nodes[..count as usize];
    if count > 0 {
        let (_, provenance) = containers::elements(site, record, at);
        let Some(array) = objects::live(provenance) else {
            run::discard(site)
        };
        locate::wake(site, array);
        for (index, node) in (0..).zip(&mut *nodes) {
            *node = make_node(site, array, index, member);
        }
    }
    containers::store(object, at + member.length, Value::word(count), 0);
    if is_list(member) {
        link_list(head, nodes);
    } else {
        link_tree(head, nodes);
    }
}

fn make_node(site: u64, array: Object, index: u64, member: &Member) -> Node {
    let size = u64::from(member.element);
    if let Some(record) = array.input().filter(|_| index > 0 && member.key_bytes != 0) {
        let width = u32::from(member.key_bytes) * 8;
        let key = |index: u64| inputs::receive(record, (index * size) as i32, width);
        let less = if member.key_signed != 0 {
            Op::Slt
        } else {
            Op::Ult
        };
        trace::assume(site, key(index - 1).binary(less, key(index)), None);
    }
    let offset = if is_list(member) {
        LIST_ELEMENT
    } else {
        TREE_ELEMENT
    };
    let object = heap::create(0, Value::word((offset + size).next_multiple_of(8)), 0, true);
    // The caller made it, somewhere that is not explored.
    object.detail().created[0].set(0);
    let element = array.base() + index * size;
    pointees::cover(array, element, size);
    inputs::materialise(array, element, size);
    memory::copy(object.base() + offset, element, size);
    Node { object, offset: 0 }
}

fn link_list(head: Node, nodes: &[Node]) {
    let mut before = head;
    for &node in nodes.iter().chain([&head]) {
        before.link(NEXT, node);
        node.link(PREVIOUS, before);
        before = node;
    }
}

fn link_tree(header: Node, nodes: &[Node]) {
    header.set(COLOUR, RED);
    header.set(PARENT, 0);
    header.link(LEFT, *nodes.first().unwrap_or(&header));
    header.link(RIGHT, *nodes.last().unwrap_or(&header));
    let middle = nodes.len().saturating_sub(1) / 2;
    let Some(&root) = nodes.get(middle) else {
        return;
    };
    header.link(PARENT, root);
    root.link(PARENT, header);
    root.set(COLOUR, BLACK);
    for (index, &leaf) in nodes.iter().enumerate().filter(|own| own.0 != middle) {
        root.link(if index < middle { LEFT } else { RIGHT }, leaf);
        leaf.link(PARENT, root);
    }
}
