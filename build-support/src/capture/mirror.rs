//! A view of a workspace, made of symbolic links, in which cargo may write a lock file of its own,
//! and in which members may have more dependencies.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use cargo_metadata::Package;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use ucsan_model::files::write_atomic;

const LOCK: &str = "Cargo.lock";

/// A dependency that a member has only in the mirror.
pub(super) struct Addition {
    /// That of the member.
    pub manifest: PathBuf,
    pub name: String,
    pub package: Package,
}

pub(super) struct Mirror {
    pub base: PathBuf,
    /// That of the mirror which cargo has used so far, and whose paths it therefore reports.
    pub earlier: Option<PathBuf>,
}

impl Mirror {
    /// The user's own file for a path that cargo has reported.
    pub fn original(&self, path: &Path) -> PathBuf {
        let below = (self.earlier.as_ref()).and_then(|base| path.strip_prefix(base).ok());
        Path::new("/").join(below.unwrap_or(path))
    }

    /// Where a path appears in the mirror.
    pub fn inside(&self, path: &Path) -> PathBuf {
        let path = self.original(path);
        self.base.join(path.strip_prefix("/").unwrap_or(&path))
    }

    /// Mirrors the workspace at `root`, and the folders around it for path dependencies outside it.
    pub fn create(&self, root: &Path, additions: &[Addition]) -> io::Result<()> {
        let root = self.original(root);
        let edited = (additions.iter()).into_group_map_by(|own| self.original(&own.manifest));
        let members = edited.keys().filter_map(|manifest| manifest.parent());
        let folders = members.chain([&*root]).flat_map(Path::ancestors);
        let folders: Vec<_> = folders.unique().collect();
        for folder in &folders {
            fs::create_dir_all(self.inside(folder))?;
        }
        let is_left_out = |path: &Path| {
            let is_output = path.parent() == Some(&*root) && self.base.starts_with(path);
            is_output || path == root.join(LOCK) || edited.contains_key(path)
        };
        for folder in folders {
            self.link_children(folder, is_left_out)?;
        }
        for (manifest, additions) in &edited {
            let mut text = fs::read_to_string(manifest)?;
            text.extend(additions.iter().map(|own| self.table(own)));
            write_atomic(&self.inside(manifest), text.as_bytes())?;
        }
        match fs::read(root.join(LOCK)) {
            Ok(lock) => write_atomic(&self.inside(&root).join(LOCK), &lock),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            Err(cause) => Err(cause),
        }
    }

    fn link_children(&self, folder: &Path, is_left_out: impl Fn(&Path) -> bool) -> io::Result<()> {
        let view = self.inside(folder);
        for entry in fs::read_dir(&view)?.flatten() {
            if fs::read_link(entry.path()).is_ok_and(|target| !target.exists()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if is_left_out(&entry.path()) {
                continue;
            }
            match symlink(entry.path(), view.join(entry.file_name())) {
                Err(cause) if cause.kind() != io::ErrorKind::AlreadyExists => return Err(cause),
                _ => {}
            }
        }
        Ok(())
    }

    /// The table of a manifest that names the very package that the project already has.
    fn table(&self, Addition { name, package, .. }: &Addition) -> String {
        let mut keys = vec![("package", package.name.to_string())];
        let version = ("version", format!("={}", package.version));
        match &package.source {
            None => {
                let folder = self.inside(package.manifest_path.as_ref());
                let folder = folder.parent().unwrap_or(&folder);
                keys.push(("path", folder.display().to_string()));
            }
            Some(source) if source.is_crates_io() => keys.push(version),
            Some(source) => match source.repr.strip_prefix("git+") {
                Some(address) => keys.extend(git_keys(address)),
                None => {
                    let index = source.repr.trim_start_matches("registry+");
                    keys.extend([version, ("registry-index", index.into())]);
                }
            },
        }
        // A string of JSON is one of TOML.
        let line = |(key, value): (&str, String)| format!("{key} = {}", serde_json::json!(value));
        format!(
            "\n[target.'cfg(all())'.dependencies.{name}]\ndefault-features = false\n{}\n",
            keys.into_iter().map(line).join("\n")
        )
    }
}

/// From `URL?branch=NAME#COMMIT`. The lock file holds the commit.
fn git_keys(address: &str) -> Vec<(&str, String)> {
    let address = address.split('#').next().unwrap_or(address);
    let (url, query) = address.split_once('?').unwrap_or((address, ""));
    let mut keys = vec![("git", url.to_owned())];
    if let Some((key, value)) = query.split_once('=') {
        keys.push((key, percent_decode_str(value).decode_utf8_lossy().into()));
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_git_source_keeps_its_branch() {
        assert_eq!(
            git_keys("file:///r?branch=fix%2Fa#0123"),
            [("git", "file:///r".into()), ("branch", "fix/a".into())]
        );
        assert_eq!(git_keys("file:///r#0123"), [("git", "file:///r".into())]);
    }
}
