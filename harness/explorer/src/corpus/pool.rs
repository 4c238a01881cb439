//! The inputs that the engines pass to each other, and that outlast the search.
//!
//! An input stays while it has a use: the fast tier knows no smaller one with its features, or it
//! was the first to take some side of a branch.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use ucsan_model::{Finder, SetAside};

use super::folder::{self, CorpusError, CorpusFolder};
use super::structured::Structured;

/// Of each kind of input that is set aside, this many get a file.
const FILES_SET_ASIDE: usize = 16;
/// Further suspects are dropped while this many wait.
const WAITING_SUSPECTS: usize = 256;

#[derive(Clone)]
pub(crate) struct Kept {
    pub id: u64,
    pub bytes: Arc<[u8]>,
    pub finder: Finder,
}

struct Entry {
    kept: Kept,
    /// Its file, if that is ours to delete.
    file: Option<PathBuf>,
    is_retired: bool,
    /// Whether it was the first to take some side, once the exploring build has run it.
    covers: Option<bool>,
}

/// How far one reader has followed the pool.
#[derive(Default)]
pub(crate) struct Cursor(u64);

/// What the fast tier saw an input do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Suspicion {
    /// A checker fired, or the run crashed or aborted.
    Fault,
    StackExhausted,
}

/// Why an input is not mutated or run again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excess {
    Time,
    Memory,
}

#[derive(Default)]
pub(crate) struct Pool {
    folder: Option<CorpusFolder>,
    entries: BTreeMap<u64, Entry>,
    ids: FxHashMap<Arc<[u8]>, u64>,
    next_id: u64,
    suspects: VecDeque<(Vec<u8>, Suspicion)>,
    pub set_aside: SetAside,
    /// What the user has not been told yet.
    pub problems: Vec<CorpusError>,
}

impl Pool {
    /// Starts with the inputs in a folder, the shortest first, and mirrors all changes to it.
    /// The files are flat inputs, unless there is a `structured` form.
    pub fn open(folder: CorpusFolder, structured: Option<&Structured>) -> Self {
        let mut pool = Self::default();
        let mut files = Vec::new();
        for file in folder.read() {
            match file {
                Ok(file) => files.push(file),
                Err(problem) => pool.problems.push(problem),
            }
        }
        files.sort_by_key(|file| file.bytes.len());
        for file in files {
            if let Some(Err(source)) = structured.map(|form| form.decode(&file.bytes)) {
                let path = file.path;
                pool.problems
                    .push(CorpusError::NotStructured { path, source });
                continue;
            }
            if let Some(entry) = pool.insert(&file.bytes, Finder::Earlier) {
                entry.file = folder.owns(&file.path).then_some(file.path);
            }
        }
        pool.folder = Some(folder);
        pool
    }

    fn insert(&mut self, bytes: &[u8], finder: Finder) -> Option<&mut Entry> {
        let bytes: Arc<[u8]> = bytes.into();
        if self.ids.contains_key(&bytes) {
            return None;
        }
        let id = self.next_id;
        self.ids.insert(bytes.clone(), id);
        self.next_id += 1;
        Some(self.entries.entry(id).or_insert(Entry {
            kept: Kept { id, bytes, finder },
            file: None,
            is_retired: false,
            covers: None,
        }))
    }

    /// After one failure nothing more is written, so that the user is told once.
    fn write(&mut self, path: PathBuf, bytes: &[u8]) -> Option<PathBuf> {
        let failed = |problem| {
            self.problems.push(problem);
            self.folder = None;
        };
        folder::write(path, bytes).map_err(failed).ok()
    }

    /// Keeps an input and returns its id, unless the pool has it already.
    pub fn add(&mut self, bytes: &[u8], finder: Finder) -> Option<u64> {
        let id = self.insert(bytes, finder)?.kept.id;
        if let Some(folder) = &self.folder {
            let path = folder.path.join(folder::name_of(bytes));
            // A user's input may leave the pool and be found again. Its file is still not ours.
            if !(folder.is_users && path.exists()) {
                self.entries.get_mut(&id)?.file = self.write(path, bytes);
            }
        }
        Some(id)
    }

    /// Keeps an input with which the solver was first to take a side, whether it is new here or not.
    pub fn add_covering(&mut self, bytes: &[u8]) {
        self.add(bytes, Finder::Concolic);
        if let Some(&id) = self.ids.get(bytes) {
            self.inspected(id, true);
        }
    }

    /// The oldest input that this reader has not had.
    pub fn next(&self, cursor: &mut Cursor) -> Option<Kept> {
        let (id, entry) = self.entries.range(cursor.0..).next()?;
        cursor.0 = id + 1;
        Some(entry.kept.clone())
    }

    /// An input that is still there, and whether it was the first to take some side.
    pub fn get(&self, id: u64) -> Option<(&Kept, bool)> {
        let entry = self.entries.get(&id)?;
        Some((&entry.kept, entry.covers == Some(true)))
    }

    /// An input that has left the pool is no engine's find.
    pub fn finder(&self, id: u64) -> Finder {
        let entry = self.entries.get(&id);
        entry.map_or(Finder::Earlier, |entry| entry.kept.finder)
    }

    pub fn is_retired(&self, id: u64) -> bool {
        self.entries.get(&id).is_none_or(|entry| entry.is_retired)
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The fast tier has no use for this input, or no more, or cannot run it.
    pub fn retire(&mut self, id: u64) {
        self.update(id, |entry| entry.is_retired = true);
    }

    /// The exploring build has run this input, which was the first to take some side if it `covers`.
    pub fn inspected(&mut self, id: u64, covers: bool) {
        self.update(id, |entry| *entry.covers.get_or_insert(false) |= covers);
    }

    fn update(&mut self, id: u64, change: impl FnOnce(&mut Entry)) {
        let Some(entry) = self.entries.get_mut(&id) else {
            return;
        };
        change(entry);
        if entry.is_retired && entry.covers == Some(false) {
            self.ids.remove(&entry.kept.bytes);
            // A file that cannot be deleted only makes the corpus larger than it need be.
            _ = entry.file.as_ref().map(fs::remove_file);
            self.entries.remove(&id);
        }
    }

    /// Queues an input on which the fast tier saw a fault, for the exploring build to judge.
    pub fn suspect(&mut self, bytes: &[u8], suspicion: Suspicion) {
        if self.suspects.len() < WAITING_SUSPECTS {
            self.suspects.push_back((bytes.into(), suspicion));
        }
    }

    pub fn take_suspect(&mut self) -> Option<(Vec<u8>, Suspicion)> {
        self.suspects.pop_front()
    }

    /// Counts an input that hangs or asks for huge memory, and saves the first few for the user.
    pub fn set_aside(&mut self, bytes: &[u8], excess: Excess) {
        let (count, prefix) = match excess {
            Excess::Time => (&mut self.set_aside.hangs, "timeout-"),
            Excess::Memory => (&mut self.set_aside.out_of_memory, "oom-"),
        };
        *count += 1;
        if *count as usize > FILES_SET_ASIDE {
            return;
        }
        let Some(folder) = &self.folder else { return };
        let folder = folder.set_aside.clone();
        let files = fs::read_dir(&folder).into_iter().flatten().flatten();
        let alike = files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix));
        if alike.count() < FILES_SET_ASIDE {
            let name = format!("{prefix}{}", folder::name_of(bytes));
            self.write(folder.join(name), bytes);
        }
        self.set_aside.folder = Some(folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_users_file_outlasts_being_found_again() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join(folder::name_of(b"old"));
        fs::write(&file, b"old").unwrap();
        let corpus = CorpusFolder::with_seeds(folder.path(), "f").moved_to(folder.path().into());
        let mut pool = Pool::open(corpus, None);
        let discard = |pool: &mut Pool, id| {
            pool.retire(id);
            pool.inspected(id, false);
        };
        discard(&mut pool, 0);
        for bytes in [b"old", b"new"] {
            let id = pool.add(bytes, Finder::Fuzz).unwrap();
            discard(&mut pool, id);
        }
        assert!(file.exists());
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
