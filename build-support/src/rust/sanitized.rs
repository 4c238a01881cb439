//! Builds a crate as its users do, but under AddressSanitizer, and links programs against that.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;
use ucsan_drivers::rust::SANITIZER_FLAGS;

use super::EDITIONS;
use super::krate::{Crate, joined};
use super::toolchain::Toolchain;
use crate::error::Error;
use crate::recipe::Recipe;

pub struct SanitizedCrate {
    subject: Crate,
    tools: Toolchain,
    folder: TempDir,
    /// The metadata of each library in the recorded build, and the archive that takes its place.
    archives: Vec<(PathBuf, PathBuf)>,
}

impl SanitizedCrate {
    /// `root` is the first file of one of the recipe's crates.
    pub fn build(recipe: &Recipe, root: &Path) -> Result<Self, Error> {
        let mut described = recipe.crates.iter().flat_map(|path| Crate::load(path));
        let subject = described.find(|own| own.root == root);
        let subject = subject.unwrap_or_else(|| Crate::of_file(root));
        let mut built = Self {
            tools: Toolchain::find(&subject.rustc, &subject.folder)?,
            folder: tempfile::tempdir().map_err(Error::writing(&std::env::temp_dir()))?,
            archives: Vec::new(),
            subject: subject.clone(),
        };
        for (library, metadata) in &subject.libraries {
            built.add(library, metadata)?;
        }
        let mut add = |edition: &str| {
            let mut subject = subject.clone();
            subject.edition = Some(edition.to_owned());
            built.add(&subject, root)
        };
        match &subject.edition {
            Some(edition) => add(edition)?,
            None => add(EDITIONS[0]).or_else(|_| add(EDITIONS[1]))?,
        }
        Ok(built)
    }

    fn flags(&self) -> Vec<OsString> {
        let mut flags = Vec::from_iter(SANITIZER_FLAGS.split(' ').map(OsString::from));
        flags.extend([
            "--cap-lints=allow".into(),
            joined("-Ldependency=", self.folder.path(), ""),
        ]);
        flags
    }

    fn add(&mut self, library: &Crate, metadata: &Path) -> Result<(), Error> {
        let mut library = library.clone();
        for arg in &mut library.args {
            if let Some((flag, path)) = arg.rsplit_once('=')
                && let Some((_, archive)) =
                    self.archives.iter().find(|(own, _)| own == Path::new(path))
            {
                *arg = format!("{flag}={}", archive.display());
            }
        }
        let number = self.archives.len();
        let archive = self
            .folder
            .path()
            .join(format!("lib{}-{number}.rlib", library.name));
        let mut flags = self.flags();
        flags.extend([
            format!("-Cmetadata={number}").into(),
            joined("-o", &archive, ""),
        ]);
        library.run(&self.tools.rustc, &library.root, "lib", &flags, true)?;
        self.archives.push((metadata.to_owned(), archive));
        Ok(())
    }

    /// Builds the text of a program, which may name the crate and those beneath it.
    pub fn link(&self, text: &str, program: &Path) -> Result<(), Error> {
        let source = program.with_extension("rs");
        fs::write(&source, text).map_err(Error::writing(&source))?;
        let subject = &self.subject;
        let mut flags = self.flags();
        flags.push(joined("-o", program, ""));
        for (metadata, archive) in &self.archives {
            let name = subject.libraries.iter().find(|(_, own)| own == metadata);
            let name = name.map_or(&subject.name, |(library, _)| &library.name);
            let is_chosen = subject
                .library(name)
                .is_some_and(|(_, own)| own == metadata);
            if is_chosen || *metadata == subject.root {
                flags.push(joined(&format!("--extern={name}="), archive, ""));
            }
        }
        let mut own = Crate::new("ucsan_reproducer", source, &subject.folder);
        own.edition = Some(EDITIONS[0].into());
        own.search.clone_from(&subject.search);
        own.run(&self.tools.rustc, &own.root, "bin", &flags, true)
    }
}
