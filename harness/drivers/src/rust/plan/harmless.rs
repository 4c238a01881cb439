//! The functions that reach no unsafe code, as far as the compiled crate already shows that.
//!
//! In a large crate they are most functions, and a driver without them is far quicker to build.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::rust::api::Function;

/// Each by its file, line and name.
#[derive(Default)]
pub struct Harmless(HashSet<(PathBuf, u32, String)>);

impl FromIterator<(String, u32, String)> for Harmless {
    fn from_iter<I: IntoIterator<Item = (String, u32, String)>>(found: I) -> Self {
        let key = |(file, line, name): (String, _, _)| (PathBuf::from(file), line, name);
        Self(found.into_iter().map(key).collect())
    }
}

impl Harmless {
    /// Why such a function is no entry.
    pub const REASON: &str = "it reaches no unsafe or foreign code";

    /// Another instance of a generic function may reach more, and so may the future of an `async fn`.
    pub(super) fn has(&self, function: &Function) -> bool {
        let span = &function.span;
        function.generics.is_empty()
            && !function.is_async
            && (self.0).contains(&(span.file.clone(), span.line, function.name.clone()))
    }
}
