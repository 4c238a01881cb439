//! Remembers how programs ended, for as long as nothing that could matter has changed.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ucsan_model::files::write_atomic;
use xxhash_rust::xxh3::xxh3_128;

use super::process::Finished;
use crate::Ending;

/// Part of every fingerprint, so that entries of another format are never read.
const FORMAT: u32 = 1;
/// How many fingerprints keep their results. Those used longest ago go first.
const KEPT: usize = 32;

/// Variables that differ between terminals, logins and cargo commands, and mean nothing to a
/// compiler or a sanitizer. Any other variable might be an option of either.
const INCIDENTAL: &str = "_ OLDPWD PWD SHLVL TERM* COLORTERM COLUMNS LINES NO_COLOR CLICOLOR* \
    DISPLAY WINDOWID TMUX* STY SSH_* XDG_SESSION_* DBUS_* VSCODE_* CARGO CARGO_* RUST* NEXTEST*";

/// The results under one fingerprint.
pub(super) struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// `setup` is all that the configuration says; `reads` the files that the control runs read.
    pub(super) fn open(root: &Path, setup: &dyn Debug, reads: &BTreeSet<PathBuf>) -> Self {
        let incidental = |name: &str| {
            let mut patterns = INCIDENTAL.split(' ').map(wildmatch::WildMatch::new);
            patterns.any(|pattern| pattern.matches(name))
        };
        let environment: BTreeSet<_> = std::env::vars_os()
            .filter(|(name, _)| !incidental(&name.to_string_lossy()))
            .collect();
        // No tool can put a change time back, as one can a modification time.
        let stamp = |path| {
            let file = fs::metadata(path).ok().filter(|file| file.is_file())?;
            Some((
                path,
                file.ino(),
                file.len(),
                file.ctime(),
                file.ctime_nsec(),
            ))
        };
        let files: Vec<_> = reads.iter().filter_map(stamp).collect();
        let kernel = ["osrelease", "randomize_va_space"]
            .map(|name| fs::read_to_string(format!("/proc/sys/kernel/{name}")).ok());
        let fingerprint = (FORMAT, setup, environment, files, kernel);
        let folder = root.join(digest(&format!("{fingerprint:?}")));
        // A cache that cannot be written only costs time, so its errors are dropped throughout.
        let _ = fs::create_dir_all(&folder);
        let _ = File::open(&folder).and_then(|folder| folder.set_modified(SystemTime::now()));
        prune(root);
        Self { folder }
    }

    /// An entry is the digest of its JSON, a line feed, and the JSON. A damaged one is absent.
    pub(super) fn get(&self, source: &str) -> Option<Finished> {
        let entry = fs::read_to_string(self.folder.join(digest(source))).ok()?;
        let (sum, json) = entry.split_once('\n')?;
        if sum != digest(json) {
            return None;
        }
        let (ending, output) = serde_json::from_str(json).ok()?;
        Some(Finished { ending, output })
    }

    /// Endings that a busy machine can cause are not kept.
    pub(super) fn put(&self, source: &str, run: &Finished) {
        if let Ending::Timeout | Ending::Signal(libc::SIGKILL | libc::SIGTERM) = run.ending {
            return;
        }
        let json = serde_json::json!([run.ending, run.output]).to_string();
        let entry = format!("{}\n{json}", digest(&json));
        let _ = write_atomic(&self.folder.join(digest(source)), entry.as_bytes());
    }
}

fn digest(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

/// Removes only folders that are named as ours are.
fn prune(root: &Path) {
    let entries = root.read_dir().into_iter().flatten().flatten();
    let mut folders: Vec<_> = entries
        .filter(|entry| {
            let name = entry.file_name().into_encoded_bytes();
            name.len() == 32 && name.iter().all(u8::is_ascii_hexdigit)
        })
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    folders.sort();
    for (_, folder) in folders.iter().rev().skip(KEPT) {
        let _ = fs::remove_dir_all(folder);
    }
}
