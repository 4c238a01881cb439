//! A corpus on disk: one raw file for each input, named by its SHA-1 as libFuzzer names them.
//!
//! An input stays while the fast tier has no much smaller one for some edge or count of it, or if it was the
//! first to take a side of a branch. Each is written in one step as soon as it joins, so a kill loses no
//! file. A slow input may wait a second for that.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use ucsan_model::files;
use walkdir::{DirEntry, WalkDir};

use crate::flat::LONGEST_INPUT;

/// The folder among an entry's seeds that has a corpus for each function of that name.
const CORPUS: &str = "corpus";

/// Where a search finds the inputs of earlier ones, and leaves its own.
#[derive(Clone, Debug)]
pub struct CorpusFolder {
    /// Its subfolders are read too, since AFL++ keeps its inputs in one.
    pub(super) path: PathBuf,
    /// In a user's folder, the files that were there before are never deleted.
    pub(super) is_users: bool,
    /// A folder of inputs for any entry. Only the files directly in it are read, and none is written.
    common: Option<PathBuf>,
    /// Whether an entry with no flat input has a corpus too. Its files are many times as large.
    pub holds_structured: bool,
    /// Where the inputs go that hang or ask for huge memory.
    pub(super) set_aside: PathBuf,
}

/// The search goes on without the file.
#[derive(Debug, thiserror::Error)]
pub enum CorpusError {
    #[error("{} is skipped, since it cannot be read: {source}; mend or remove it", path.display())]
    Unreadable { path: PathBuf, source: io::Error },
    #[error("{} is skipped, since it is no regular file; remove it", .0.display())]
    NoFile(PathBuf),
    #[error(
        "{} is skipped, since it has {size} bytes and an input has at most {LONGEST_INPUT}; shorten or remove it",
        path.display()
    )]
    TooLarge { path: PathBuf, size: u64 },
    #[error("{} is skipped, since it is damaged: its name is not its SHA-1; remove or rename it", .0.display())]
    Damaged(PathBuf),
    #[error(
        "{} is skipped, since the entry takes more than bytes and the file is no stored input: {source}; remove it", path.display()
    )]
    NotStructured {
        path: PathBuf,
        source: serde_json::Error,
    },
    #[error("the corpus is not saved, since {} cannot be written: {source}", path.display())]
    Unwritable { path: PathBuf, source: io::Error },
}

pub(super) struct Stored {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

pub(super) fn name_of(bytes: &[u8]) -> String {
    sha1_smol::Sha1::from(bytes).digest().to_string()
}

/// Writes an input in one step, so that a kill leaves all of it or none.
pub(super) fn write(path: PathBuf, bytes: &[u8]) -> Result<PathBuf, CorpusError> {
    match files::write_atomic(&path, bytes) {
        Ok(()) => Ok(path),
        Err(source) => Err(CorpusError::Unwritable { path, source }),
    }
}

/// Hidden files are AFL++'s state, version control, or writes that a kill cut off.
fn is_visible(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
}

impl CorpusFolder {
    /// The default one, in the folder of an entry's `seeds`. `variant` tells the entry from others
    /// that share that folder.
    pub fn with_seeds(seeds: &Path, variant: &str) -> Self {
        Self {
            path: seeds.join(CORPUS).join(variant),
            is_users: false,
            common: None,
            holds_structured: false,
            set_aside: seeds.join("set-aside"),
        }
    }

    /// The folder that holds the inputs.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Has the inputs in a folder that the user named. What is set aside stays with the seeds.
    pub fn moved_to(self, path: PathBuf) -> Self {
        Self {
            path,
            is_users: true,
            holds_structured: true,
            ..self
        }
    }

    /// Has the inputs in a subfolder of the user's `common` one, whose own files are for any entry.
    pub fn moved_below(self, common: &Path, subfolder: &OsStr) -> Self {
        Self {
            common: Some(common.into()),
            ..self.moved_to(common.join(subfolder))
        }
    }

    /// Where the inputs of an entry with no flat form are, if they are kept.
    pub(crate) fn for_structured(&self) -> Option<Self> {
        if !self.holds_structured {
            return None;
        }
        let mut folder = self.clone();
        // The files that are for every entry are raw.
        folder.common = None;
        if !folder.is_users {
            // With other parameters or contracts, the function may have had flat inputs.
            folder.path.as_mut_os_string().push("-objects");
        }
        Some(folder)
    }

    /// The inputs in all default corpora of an output folder, as paths from there.
    pub fn inputs_below(out: &Path) -> impl Iterator<Item = PathBuf> {
        let walk = WalkDir::new(out).min_depth(4).max_depth(4);
        walk.into_iter().flatten().filter_map(move |file| {
            let below = file.path().strip_prefix(out).ok()?;
            let is_input =
                below.iter().nth(1)? == CORPUS && file.file_type().is_file() && is_visible(&file);
            is_input.then(|| below.into())
        })
    }

    pub(super) fn read(&self) -> impl Iterator<Item = Result<Stored, CorpusError>> {
        let common = self.common.iter();
        let common = common.flat_map(|folder| self.read_below(folder, 1));
        self.read_below(&self.path, usize::MAX).chain(common)
    }

    fn read_below(
        &self,
        folder: &Path,
        depth: usize,
    ) -> impl Iterator<Item = Result<Stored, CorpusError>> {
        let walk = WalkDir::new(folder).follow_links(true).max_depth(depth);
        let walk = folder.exists().then(|| walk.sort_by_file_name());
        let entries = (walk.into_iter()).flat_map(|walk| walk.into_iter().filter_entry(is_visible));
        entries.filter_map(move |entry| match entry {
            Ok(entry) if entry.file_type().is_dir() => None,
            Ok(entry) => Some(self.read_file(entry.into_path())),
            Err(error) => Some(Err(CorpusError::Unreadable {
                path: error.path().unwrap_or(folder).into(),
                source: (error.into_io_error())
                    .unwrap_or_else(|| io::Error::other("a loop of links")),
            })),
        })
    }

    fn read_file(&self, path: PathBuf) -> Result<Stored, CorpusError> {
        let unreadable = |source| CorpusError::Unreadable {
            path: path.clone(),
            source,
        };
        let metadata = fs::metadata(&path).map_err(unreadable)?;
        let size = metadata.len();
        if !metadata.is_file() {
            return Err(CorpusError::NoFile(path));
        }
        if size > LONGEST_INPUT as u64 {
            return Err(CorpusError::TooLarge { path, size });
        }
        let bytes = fs::read(&path).map_err(unreadable)?;
        if !self.is_users && is_named_by_digest(&path) && !path.ends_with(name_of(&bytes)) {
            return Err(CorpusError::Damaged(path));
        }
        Ok(Stored { path, bytes })
    }

    /// Whether a file that was there before is one that a search wrote, and so may delete.
    pub(super) fn owns(&self, path: &Path) -> bool {
        !self.is_users && is_named_by_digest(path)
    }
}

fn is_named_by_digest(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.parse::<sha1_smol::Digest>().is_ok())
}
