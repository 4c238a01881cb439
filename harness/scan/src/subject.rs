//! One built program, with what a scan works out about it once.

use std::collections::HashMap;
use std::sync::Arc;

use ucsan_build::Recipe;
use ucsan_findings::{Library, Place};
use ucsan_model::{FunctionId, Program};

use crate::digest;
use crate::graph::Graph;
use crate::layout::Layout;

pub struct Subject {
    pub(crate) program: Program,
    pub(crate) recipe: Recipe,
    pub(crate) library: Arc<Library>,
    pub(crate) graph: Graph,
    pub(crate) layout: Layout,
    /// Where each function is defined.
    pub(crate) places: HashMap<FunctionId, Place>,
}

impl Subject {
    /// `recipe` is what `program` was built from.
    pub fn new(program: Program, recipe: Recipe) -> Self {
        let (library, graph) = (Arc::new(Library::new(&recipe)), Graph::new(&program));
        let (mut places, mut layout) = (HashMap::new(), Layout::default());
        for (id, _) in program.entries() {
            if program.is_rust_library(id) {
                continue;
            }
            let place = library.definition(&program, id);
            layout.add(&place, graph.label(id));
            places.insert(id, place);
        }
        Self {
            program,
            recipe,
            library,
            graph,
            layout,
            places,
        }
    }

    pub(crate) fn exports(&self, id: FunctionId) -> bool {
        self.library.exports(&self.program, id)
    }

    /// Changes when exploring from this function could give another result.
    pub(crate) fn digest(&self, id: FunctionId) -> u64 {
        // Buffers are inferred from the names and types of parameters.
        let parameters = self.program.signature(id).map(|signature| {
            let all = signature.parameters.into_iter();
            Vec::from_iter(all.map(|parameter| (parameter.name, parameter.ty.name())))
        });
        digest(&(
            self.graph.reach(&self.program, id).digest,
            self.exports(id),
            parameters,
        ))
    }
}
