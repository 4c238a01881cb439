//! Has libstdc++'s iterators of `map`, `set` and `list` check that they are not at the end.
//!
//! The end is a node within the container, so reading it breaks no bounds, and the library asserts
//! nothing there unless its debug mode changes the layout of every container.

use super::locals;
use crate::ir::{Builder, Value};

const LISTS: [&str; 2] = ["_ZNKSt14_List_iteratorI", "_ZNKSt20_List_const_iteratorI"];
const TREES: [&str; 2] = [
    "_ZNKSt17_Rb_tree_iteratorI",
    "_ZNKSt23_Rb_tree_const_iteratorI",
];
/// `operator*` and `operator->`.
const METHODS: [&str; 2] = ["EdeEv", "EptEv"];

pub fn check_ends(b: Builder) {
    check(b, TREES, "__assert_not_at_end");
    // A list's head is told from a node by not being on the heap, which needs `std::allocator`.
    let lists = b.functions_named("_ZNSt7__cxx1110_List_baseI");
    let is_usual = |list: &Value| list.name().contains("SaI") && !list.name().contains("allocator");
    if lists.iter().all(is_usual) {
        check(b, LISTS, "__assert_not_at_head");
    }
}

fn check(b: Builder, classes: [&str; 2], assertion: &str) {
    for function in classes
        .into_iter()
        .flat_map(|class| b.functions_named(class))
    {
        if METHODS
            .iter()
            .any(|method| function.name().ends_with(method))
            && !function.is_declaration()
            && let [this] = function.parameters()[..]
            && let Some(first) = locals::gather(function)
        {
            b.before(first).call_named(assertion, b.void(), &[this]);
        }
    }
}
