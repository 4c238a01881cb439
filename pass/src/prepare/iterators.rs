//! Has libstdc++'s iterators of `map` and `set` check that they are not at the end.
//!
//! The end is a node within the container, so reading it breaks no bounds, and the library asserts
//! nothing there unless its debug mode changes the layout of every container.

use super::locals;
use crate::ir::Builder;

const CLASSES: [&str; 2] = [
    "_ZNKSt17_Rb_tree_iteratorI",
    "_ZNKSt23_Rb_tree_const_iteratorI",
];
/// `operator*` and `operator->`.
const METHODS: [&str; 2] = ["EdeEv", "EptEv"];

pub fn check_ends(b: Builder) {
    for function in CLASSES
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
            b.before(first)
                .call_named("__assert_not_at_end", b.void(), &[this]);
        }
    }
}
