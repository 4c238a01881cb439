//! Follows a project that has moved or been cloned since a seed was saved.

use std::path::{Path, PathBuf};

use itertools::chain;

use super::seed::Seed;
use crate::error::Error;

impl Seed {
    /// Points the recipe at the sources that the seed at the absolute `path` now belongs to.
    ///
    /// Those are the working folder's if the seed was copied there with them. If the old ones are
    /// gone, they are also looked for below each folder that holds the seed.
    pub fn relocate(&mut self, path: &Path) -> Result<(), Error> {
        let recipe = &mut self.recipe;
        let old = recipe.folder.clone();
        let here = std::env::current_dir().unwrap_or_default();
        let moved = |file: &Path, root: &Path| -> PathBuf {
            file.strip_prefix(&old)
                .map_or(file.into(), |rest| root.join(rest))
        };
        let files = || recipe.sources.iter().chain(&recipe.databases);
        let holds_all = |root: &&Path| files().all(|file| moved(file, root).exists());
        let is_copy = path.starts_with(&here)
            && !path.starts_with(&old)
            && files().any(|file| file.starts_with(&old))
            && holds_all(&&*here);
        let root = match files().find(|file| !file.exists()) {
            _ if is_copy => &here,
            None => return Ok(()),
            Some(missing) => {
                let mut roots = std::iter::once(&*here).chain(path.ancestors().skip(1));
                roots.find(holds_all).ok_or_else(|| Error::SourceGone {
                    file: missing.clone(),
                    folder: old.clone(),
                })?
            }
        };
        for file in chain!(
            &mut recipe.sources,
            &mut recipe.databases,
            &mut recipe.interface
        ) {
            *file = moved(file, root);
        }
        if let Some(caller) = &mut self.program {
            for file in caller.folders.iter_mut().chain([&mut caller.like]) {
                *file = moved(file, root);
            }
        }
        for flag in &mut recipe.clang_args {
            let (name, value) = flag.split_at(if flag.starts_with("-I") { 2 } else { 0 });
            if Path::new(value).is_absolute() && moved(value.as_ref(), root).exists() {
                *flag = format!("{name}{}", moved(value.as_ref(), root).display());
            }
        }
        recipe.folder = root.to_owned();
        let digests = std::mem::take(&mut self.sources).into_iter();
        self.sources = digests
            .map(|(file, digest)| (moved(&file, root), digest))
            .collect();
        Ok(())
    }
}
