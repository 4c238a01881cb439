//! A C file with the entry `run`, and a comment such as `// INPUT: 28 bytes   PATHS: 5040`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::figures::number_after;

pub struct Workload {
    pub name: String,
    pub source: PathBuf,
    /// How many bytes `run` reads through its pointer.
    pub input: u64,
    /// How many feasible paths it has.
    pub paths: u64,
}

impl Workload {
    /// The workloads in `folder`, by name. C files without the comment are passed over.
    pub fn all_in(folder: &Path) -> Result<Vec<Self>> {
        let shown = folder.display();
        let entries = fs::read_dir(folder).with_context(|| format!("cannot read {shown}"))?;
        let mut workloads = Vec::new();
        for entry in entries {
            let source = entry?.path();
            if source.extension().is_none_or(|end| end != "c") {
                continue;
            }
            let text = ucsan_model::files::read(&source).map_err(anyhow::Error::msg)?;
            if let Some(input) = number_after(&text, "INPUT:")
                && let Some(paths) = number_after(&text, "PATHS:")
            {
                let name = source.file_stem().unwrap_or_default().display().to_string();
                workloads.push(Self {
                    name,
                    source,
                    input,
                    paths,
                });
            }
        }
        ensure!(
            !workloads.is_empty(),
            "no C file in {shown} states its INPUT: and PATHS:"
        );
        workloads.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(workloads)
    }
}
