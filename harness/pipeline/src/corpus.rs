//! Where the corpus of each entry is kept.

use std::fs;
use std::path::{Path, PathBuf};

use ucsan_explorer::CorpusFolder;
use ucsan_model::stored::{self, SaveError};
use ucsan_triage::Triage;

/// What searches start from, beyond the code itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fuzzing<'a> {
    pub corpora: Corpora<'a>,
    pub dictionaries: &'a [PathBuf],
}

impl Fuzzing<'_> {
    /// Whether the user has given any of it, which may take a search further than the last one.
    pub(crate) fn is_users(&self) -> bool {
        matches!(self.corpora, Corpora::Named(_) | Corpora::Shared(_))
            || !self.dictionaries.is_empty()
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub enum Corpora<'a> {
    /// Each search starts from nothing and leaves nothing, so it can be repeated.
    #[default]
    Unsaved,
    /// Each entry has its own, beside its seeds.
    WithSeeds,
    /// The user has named the corpus of the one entry.
    Named(&'a Path),
    /// The user has named a folder whose files are for every entry. Each adds to a subfolder of it.
    Shared(&'a Path),
}

impl Corpora<'_> {
    /// For the entry of this triage. Only a search that `is_long` stores inputs that are
    /// not flat by default, since those of a whole library would fill a disk.
    pub(crate) fn folder(self, triage: &Triage<'_>, is_long: bool) -> Option<CorpusFolder> {
        let seeds = triage.folder();
        let mut own = CorpusFolder::with_seeds(&seeds, &triage.variant());
        own.holds_structured = is_long;
        match self {
            Self::Unsaved => None,
            Self::WithSeeds => Some(own),
            Self::Named(path) => Some(own.moved_to(path.into())),
            Self::Shared(common) => Some(own.moved_below(common, seeds.file_name()?)),
        }
    }
}

/// Adds the corpora in the output folder `from` to those in `out`. A file is named by its contents,
/// so nothing is lost where both have it.
pub(crate) fn unite(from: &Path, out: &Path) -> Result<(), SaveError> {
    for input in CorpusFolder::inputs_below(from) {
        let copy = out.join(&input);
        if !copy.exists() {
            stored::write(&copy, fs::read(from.join(input)))?;
        }
    }
    Ok(())
}
