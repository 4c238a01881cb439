//! Where the corpus of each entry is kept.

use std::path::{Path, PathBuf};

use ucsan_explorer::CorpusFolder;

/// The name of an entry's own corpus, in the folder of its seeds.
pub(crate) const CORPUS: &str = "corpus";

/// What searches start from, beyond the code itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fuzzing<'a> {
    pub corpora: Corpora<'a>,
    pub dictionaries: &'a [PathBuf],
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
    /// For the entry whose seeds go to `seeds`.
    pub(crate) fn folder(self, seeds: &Path) -> Option<CorpusFolder> {
        let own = CorpusFolder {
            path: seeds.join(CORPUS),
            is_users: false,
            common: None,
            set_aside: seeds.join("set-aside"),
        };
        match self {
            Self::Unsaved => None,
            Self::WithSeeds => Some(own),
            Self::Named(path) => Some(CorpusFolder {
                path: path.into(),
                is_users: true,
                ..own
            }),
            Self::Shared(common) => Some(CorpusFolder {
                path: common.join(seeds.file_name()?),
                is_users: true,
                common: Some(common.into()),
                ..own
            }),
        }
    }
}
