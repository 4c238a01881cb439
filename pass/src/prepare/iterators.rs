//! Has libstdc++'s iterators of `map`, `set` and `list` check that they are not at the end.
//!
//! The end is a node within the container, so reading it breaks no bounds, and the library asserts
//! nothing there unless its debug mode changes the layout of every container.

use super::locals;
use crate::ir::{Builder, Value};

const LIST_CLASSES: [&str; 2] = ["_ZNSt7__cxx114listI", "_ZNKSt7__cxx114listI"];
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
    let methods = LIST_CLASSES.map(|class| b.functions_named(class)).concat();
    let usual = Vec::from_iter(methods.into_iter().filter_map(has_usual_allocator));
    if !usual.is_empty() && !usual.contains(&false) {
        check(b, LISTS, "__assert_not_at_head");
    }
}

/// For a list's `begin` or `end`, whether the last argument of its class is `std::allocator`.
fn has_usual_allocator(method: Value) -> Option<bool> {
    let name = method.name();
    let class = (name.strip_suffix("EE3endEv")).or(name.strip_suffix("EE5beginEv"))?;
    // The allocator's own argument has been named before, so it is one letter or a substitution.
    let element = class.rsplit_once("SaI").map(|(_, element)| element);
    Some(element.is_some_and(|element| element.len() <= 4 && !element.contains('I')))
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
