//! What a scan works out about one built program before it examines any entry.

use std::collections::HashMap;

use ucsan_model::{FunctionId, Place, SourceMap};

use super::graph::{Graph, Reach, digest};
use super::layout::Layout;
use crate::pipeline::Subject;

pub(crate) struct Index {
    pub subject: Subject,
    pub graph: Graph,
    pub layout: Layout,
    /// Where each function is defined.
    pub places: HashMap<FunctionId, Place>,
}

impl Index {
    pub fn new(subject: Subject) -> Self {
        let program = &subject.program;
        let graph = Graph::new(program);
        let sources = SourceMap::new(program, &subject.codebase.files);
        let mut places = HashMap::new();
        let mut layout = Layout::default();
        for (id, _) in program.entries() {
            if !program.is_rust_library(id) {
                let place = sources.definition(id);
                layout.add(&place, graph.label(id));
                places.insert(id, place);
            }
        }
        Self {
            subject,
            graph,
            layout,
            places,
        }
    }

    pub fn exports(&self, id: FunctionId) -> bool {
        self.subject.codebase.exports(&self.subject.program, id)
    }

    pub fn reach(&self, id: FunctionId) -> Reach {
        self.graph.reach(&self.subject.program, id)
    }

    /// Changes when exploring from this function could give another result.
    pub fn digest(&self, id: FunctionId) -> u64 {
        // Buffers are inferred from the names and types of parameters.
        let parameters = self.subject.program.signature(id).map(|signature| {
            let all = signature.parameters.into_iter();
            Vec::from_iter(all.map(|parameter| (parameter.name, parameter.ty.name())))
        });
        digest(&(self.reach(id).digest, self.exports(id), parameters))
    }
}
