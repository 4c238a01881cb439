//! What a function's frame needs: which locals become objects, and what is saved on entry.

use super::intrinsics::WINDOWS_CONVENTION;
use super::variadic;
use crate::ir::{Map, Module, Opcode, Set, Value, Variable};
use crate::options::Options;
use crate::prepare;

#[derive(Clone, Copy)]
pub struct Scope {
    pub site: Value,
    /// Where the local's current provenance is kept.
    pub cell: Value,
}

pub struct Frame {
    /// The source variable of each local in memory.
    pub names: Map<Value, Variable>,
    /// The locals that need no object.
    pub safe: Set<Value>,
    /// The others, if they have lifetime markers.
    pub scoped: Set<Value>,
    /// Those of them that an access by name may outlive.
    pub outlived: Set<Value>,
    /// What the prologue has set up for each of those.
    pub scopes: Map<Value, Scope>,
    /// The addresses at which `va_arg` reads an argument.
    pub argument_places: Set<Value>,
    /// Whether anything but a direct call in this unit can reach the function.
    pub is_exposed: bool,
    pub has_objects: bool,
    pub has_calls: bool,
    pub starts_list: bool,
    /// What `ucsan_thread.locals` and `ucsan_thread.depth` were on entry, if that is needed.
    pub locals: Option<Value>,
    pub depth: Option<Value>,
}

impl Frame {
    pub fn new(
        module: Module,
        function: Value,
        instructions: &[Value],
        is_exposed: bool,
        options: &Options,
    ) -> Self {
        let is_safe = |local: &Value| {
            !options.has_labels() && local.is_static_local() && prepare::is_safe(module, *local)
        };
        let safe: Set<_> = instructions.iter().copied().filter(is_safe).collect();
        let starts = instructions
            .iter()
            .filter(|at| at.calls_intrinsic("lifetime.start"))
            .map(|call| call.operand(0));
        // Where control comes back past other frames, their locals are ended.
        let needs_count = |at: &Value| {
            at.is(Opcode::LLVMAlloca) && !safe.contains(at)
                || at.is(Opcode::LLVMLandingPad)
                || at.is_call() && at.has_attribute("returns_twice")
        };
        let has_copies = (0..function.parameters().len() as u32)
            .any(|index| function.parameter_has(index, "byval"));
        // Of several variables in one local, the first names it.
        let variables = function.source_variables().into_iter().rev();
        let variables = variables.filter(|variable| variable.is_address);
        let scoped: Set<_> = starts
            .filter(|local| local.is_static_local() && !safe.contains(local))
            .collect();
        let mut outlived = scoped.clone();
        // A `longjmp` leads back into a scope where the graph of blocks shows no way.
        if options.is_tuned() && !prepare::jumps_back(function) {
            outlived.retain(|&local| prepare::is_used_out_of_scope(local));
        }
        let names: Map<_, _> = variables
            .map(|variable| (variable.value, variable))
            .collect();
        Self {
            names,
            argument_places: instructions
                .iter()
                .copied()
                .filter(variadic::is_place)
                .collect(),
            scoped,
            outlived,
            scopes: Map::default(),
            is_exposed,
            has_objects: has_copies || instructions.iter().any(needs_count),
            has_calls: instructions
                .iter()
                .any(|at| at.is_call() && !at.callee().is_intrinsic()),
            starts_list: function.convention() != WINDOWS_CONVENTION
                && instructions.iter().any(|at| at.calls_intrinsic("va_start")),
            locals: None,
            depth: None,
            safe,
        }
    }
}
