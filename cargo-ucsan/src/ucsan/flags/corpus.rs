//! The flags that give a search inputs and words to start from.

use std::path::{Path, PathBuf};

use ucsan_pipeline::{Corpora, Fuzzing};

#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct CorpusFlags {
    /// Start from the files in this folder, and add to them, as libFuzzer and AFL++ do
    #[arg(long, value_name = "DIR", value_parser = folder)]
    corpus: Option<PathBuf>,
    /// A dictionary in the format of libFuzzer and AFL++
    #[arg(long, value_name = "FILE")]
    dict: Vec<PathBuf>,
}

impl CorpusFlags {
    /// `named` says what a folder that the user names is for.
    pub fn fuzzing<'a>(&'a self, named: fn(&'a Path) -> Corpora<'a>) -> Fuzzing<'a> {
        Fuzzing {
            corpora: self.corpus.as_deref().map_or(Corpora::WithSeeds, named),
            dictionaries: &self.dict,
        }
    }
}

fn folder(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if text.is_empty() || path.exists() && !path.is_dir() {
        return Err("that is no folder; name one that holds a file for each input, or a new one");
    }
    Ok(path)
}
