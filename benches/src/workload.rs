//! A C file with the entry `run`, and a comment such as `// INPUT: 28 bytes   PATHS: 5040`.

use std::fs;
use std::path::{Path, PathBuf};

use crate::Result;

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
        let entries = fs::read_dir(folder)
            .map_err(|cause| format!("cannot read {}: {cause}", folder.display()))?;
        let mut workloads = Vec::new();
        for entry in entries {
            let source = entry?.path();
            if source.extension().is_none_or(|end| end != "c") {
                continue;
            }
            let text = ucsan_model::files::read(&source)?;
            if let Some((input, paths)) =
                number_after(&text, "INPUT:").zip(number_after(&text, "PATHS:"))
            {
                let name = source
                    .file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into_owned();
                workloads.push(Self {
                    name,
                    source,
                    input,
                    paths,
                });
            }
        }
        if workloads.is_empty() {
            return Err(format!(
                "no C file in {} states its INPUT: and PATHS:",
                folder.display()
            )
            .into());
        }
        workloads.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(workloads)
    }
}

pub fn number_after(text: &str, label: &str) -> Option<u64> {
    text.split_once(label)?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}
