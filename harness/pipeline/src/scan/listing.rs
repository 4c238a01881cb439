//! The functions that a scan starts at, and why it leaves the others.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::Serialize;
use ucsan_model::{FunctionId, Skipped, bare_name, demangle};

use super::index::Index;
use super::partition::Partition;
use crate::config::Config;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Listing {
    /// In order of name.
    pub entries: Vec<Listed>,
    /// Functions that are left out on purpose.
    pub skipped: Vec<Skipped>,
    /// Files and packages that did not build.
    pub failed: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Listed {
    /// Unlike that of any other entry.
    pub entry: String,
    pub file: String,
    pub line: u32,
    pub exported: bool,
    /// Which of the survey's programs has it.
    #[serde(skip)]
    pub(crate) program: usize,
    #[serde(skip)]
    pub(crate) function: FunctionId,
}

impl Listing {
    /// Whether a contract for a function of this name could be meant for some entry.
    pub(super) fn mentions(&self, function: &str) -> bool {
        (self.entries.iter()).any(|listed| listed.entry.contains(function))
    }

    pub(super) fn new(indices: &[Index], config: &Config) -> Self {
        let mut listing = Self::default();
        for (number, index) in indices.iter().enumerate() {
            let subject = &index.subject;
            let mut seen = HashSet::new();
            let undriven = subject.program.undriven();
            listing
                .skipped
                .extend(undriven.map(|(function, reason)| Skipped {
                    name: function.name.clone(),
                    reason: reason.into(),
                }));
            for (id, function) in subject.program.starts() {
                // The C beneath a crate is a program of its own.
                if !subject.recipe.crates.is_empty() && subject.program.driven(id).is_none() {
                    continue;
                }
                let (place, name) = (&index.places[&id], bare_name(&function.symbol));
                let hash = function.body.as_ref().map(|body| body.hash);
                // Each file that includes a header has its own copy of a static function.
                if !seen.insert((&place.file, place.line, &function.symbol, hash)) {
                    continue;
                }
                match reason_to_skip(index, id, &name, config) {
                    Some(reason) => listing.skipped.push(Skipped {
                        name,
                        reason: reason.into(),
                    }),
                    None => listing.entries.push(Listed {
                        entry: name,
                        file: place.file.clone(),
                        line: place.line,
                        exported: index.exports(id),
                        program: number,
                        function: id,
                    }),
                }
            }
        }
        listing.tell_apart(indices);
        listing.entries.sort_by(|a, b| a.entry.cmp(&b.entry));
        listing
            .skipped
            .sort_by(|a, b| (&a.reason, &a.name).cmp(&(&b.reason, &b.name)));
        listing
    }

    /// Lengthens names that several entries have: by parameters, then by file, then by a number.
    fn tell_apart(&mut self, indices: &[Index]) {
        for step in 0..3 {
            let mut counts = HashMap::<String, (usize, usize)>::new();
            for listed in &self.entries {
                counts.entry(listed.entry.clone()).or_default().0 += 1;
            }
            for listed in &mut self.entries {
                let Some((2.., seen)) = counts.get_mut(&listed.entry) else {
                    continue;
                };
                let program = &indices[listed.program].subject.program;
                let file = Path::new(&listed.file).file_name().unwrap_or_default();
                *seen += 1;
                listed.entry = match step {
                    0 => demangle(program.symbol(listed.function)),
                    1 => format!("{}:{}", file.display(), listed.entry),
                    _ => format!("{}#{seen}", listed.entry),
                };
            }
        }
    }

    /// Keeps the entries whose name or file name holds one of `texts`, if there are any.
    pub(super) fn filter(&mut self, texts: &[String]) {
        let matches = |name: &str| texts.is_empty() || texts.iter().any(|text| name.contains(text));
        let in_file = |file: &str| texts.iter().any(|text| Path::new(file).ends_with(text));
        self.entries
            .retain(|listed| matches(&listed.entry) || in_file(&listed.file));
        self.skipped.retain(|skipped| matches(&skipped.name));
    }

    /// Keeps the entries that are defined in one of `files`.
    pub(super) fn restrict(&mut self, files: &[PathBuf]) {
        let files: HashSet<_> = files.iter().flat_map(|file| file.canonicalize()).collect();
        let real = |listed: &Listed| Path::new(&listed.file).canonicalize();
        self.entries
            .retain(|listed| real(listed).is_ok_and(|file| files.contains(&file)));
    }

    /// Keeps the share of one partition. The first also has what did not build.
    pub fn partition(&mut self, partition: Partition) {
        self.entries.retain(|listed| partition.holds(&listed.entry));
        self.skipped
            .retain(|skipped| partition.holds(&skipped.name));
        self.failed.retain(|_| partition.index == 1);
    }
}

fn reason_to_skip(
    index: &Index,
    id: FunctionId,
    name: &str,
    config: &Config,
) -> Option<&'static str> {
    const GENERATED: [&str; 4] = ["__cxx_global_", "_GLOBAL__sub_I", "__clang_", "__tls_init"];
    let symbol = index.subject.program.symbol(id);
    let is_thunk = ["_ZTh", "_ZTv", "_ZTc", "_ZTW"]
        .iter()
        .any(|start| symbol.starts_with(start));
    if index.places[&id].is_system() {
        Some("a system header defines it")
    } else if is_thunk || GENERATED.iter().any(|start| symbol.starts_with(start)) {
        Some("the compiler generated it")
    } else {
        config.skips(name).then_some("the configuration skips it")
    }
}
