//! The build cache.
//!
//! Every file appears by a rename and is checked against a digest before use. So commands share the
//! folder without locks, and a damaged file is only a miss.

use std::fs::{self, File, Permissions};
use std::hash::Hash;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::error::{Error, InternalError};

/// A file that no command has used for this long is not in use now.
const STALE: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) type Digest = u128;

pub(crate) fn digest(value: &impl Hash) -> Digest {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

pub(crate) fn digest_file(path: &Path) -> Option<Digest> {
    fs::read(path).ok().map(|bytes| xxh3_128(&bytes))
}

/// Changes when a file is replaced; for tools and libraries, which are too large to read each time.
pub(crate) fn identity(path: &Path) -> Digest {
    let file = fs::metadata(path).ok();
    digest(&file.map(|file| (file.ino(), file.size(), file.mtime(), file.mtime_nsec())))
}

/// Changes with the pass and the runtime, since both are part of the running executable.
pub(crate) fn own_identity() -> Digest {
    identity(Path::new("/proc/self/exe"))
}

pub(crate) struct Cache {
    root: PathBuf,
}

impl Cache {
    pub fn open(out: &Path) -> Result<Self, Error> {
        let root = std::path::absolute(out.join(".cache")).map_err(Error::writing(out))?;
        fs::create_dir_all(root.join("scratch")).map_err(Error::writing(out))?;
        Ok(Self { root })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// A folder for one build, on the cache's file system.
    pub fn scratch(&self) -> Result<TempDir, Error> {
        let parent = self.path("scratch");
        tempfile::tempdir_in(&parent).map_err(Error::writing(&parent))
    }

    /// Makes an embedded file available to clang.
    pub fn unpack(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.path(name);
        if !fs::read(&path).is_ok_and(|bytes| bytes == text.as_bytes()) {
            ucsan_model::files::write_atomic(&path, text.as_bytes())
                .map_err(Error::writing(&path))?;
        }
        Ok(path)
    }

    /// Like [`Self::unpack`], for a shell script that other programs are to run.
    pub fn unpack_script(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.unpack(&format!("bin/{name}"), text)?;
        fs::set_permissions(&path, Permissions::from_mode(0o755)).map_err(Error::writing(&path))?;
        Ok(path)
    }

    /// The value that was stored under this name and stamp, if it is whole.
    pub fn get<T: DeserializeOwned>(&self, name: &str, stamp: Digest) -> Option<T> {
        let bytes = fs::read(self.path(name)).ok()?;
        let (payload, check) = bytes.split_last_chunk()?;
        if *check != (xxh3_128(payload) ^ stamp).to_le_bytes() {
            return None;
        }
        postcard::from_bytes(payload).ok()
    }

    /// Replaces what is stored under this name.
    pub fn put(&self, name: &str, stamp: Digest, value: &impl Serialize) -> Result<(), Error> {
        let mut bytes = postcard::to_stdvec(value)
            .map_err(|cause| InternalError::Encode(name.into(), cause))?;
        bytes.extend((xxh3_128(&bytes) ^ stamp).to_le_bytes());
        let path = self.path(name);
        ucsan_model::files::write_atomic(&path, &bytes).map_err(Error::writing(&path))
    }

    /// Keeps a file from being pruned for a while.
    pub fn touch(&self, name: &str) {
        // A failure only makes it look older than it is.
        let _ = File::open(self.path(name)).and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// Removes executables that are no longer used, and what killed commands left behind.
    pub fn prune(&self) {
        let folders = ["programs", "scratch"].map(|name| fs::read_dir(self.path(name)));
        for entry in folders.into_iter().flatten().flatten().flatten() {
            let modified = entry.metadata().and_then(|file| file.modified());
            if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > STALE)) {
                // Another command may be removing it too.
                let _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damage_or_another_stamp_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        cache.put("units/a", 1, &"value").unwrap();
        assert_eq!(cache.get::<String>("units/a", 1).as_deref(), Some("value"));
        assert_eq!(cache.get::<String>("units/a", 2), None);
        let whole = fs::read(cache.path("units/a")).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&flipped, &whole[..at]] {
                fs::write(cache.path("units/a"), damaged).unwrap();
                assert_eq!(cache.get::<String>("units/a", 1), None);
            }
        }
    }
}
