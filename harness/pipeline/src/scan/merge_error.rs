//! Why some folders do not hold the parts of one whole scan.

use std::path::PathBuf;

use super::partition::Partition;

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("{} is missing; give the --out folder of each partition", .0.display())]
    NoFile(PathBuf),
    #[error(transparent)]
    Unreadable(#[from] ucsan_model::files::Error),
    #[error("{} is damaged: {source}; scan that partition again", path.display())]
    Damaged {
        path: PathBuf,
        source: serde_json::Error,
    },
    #[error("{} has schema {found}, and this release reads {known}; update cargo-ucsan", path.display())]
    Schema {
        path: PathBuf,
        found: u32,
        known: u32,
    },
    #[error("give the --out folder of each partition")]
    NoParts,
    #[error("{} is {} and {} is {}; give parts of one scan", .0.display(), .1, .2.display(), .3)]
    OtherCount(PathBuf, Partition, PathBuf, Partition),
    #[error("{} and {} are both {}; give each part once", .0.display(), .1.display(), .2)]
    Twice(PathBuf, PathBuf, Partition),
    #[error(
        "{} and {} are scans of different code or entries; scan each part from the same sources, \
         with the same --filter", .0.display(), .1.display()
    )]
    OtherCode(PathBuf, PathBuf),
    #[error(
        "{} and {} were scanned with different options, contracts or releases; \
         scan each part with the same", .0.display(), .1.display()
    )]
    OtherOptions(PathBuf, PathBuf),
    #[error("{} was interrupted; scan {} again, which resumes it", .0.display(), .1)]
    Interrupted(PathBuf, Partition),
    #[error("only {given} of {count} parts are given; add the missing {}", list(.missing))]
    Incomplete {
        given: usize,
        count: u32,
        missing: Vec<Partition>,
    },
}

fn list(partitions: &[Partition]) -> String {
    let names: Vec<_> = partitions.iter().map(Partition::to_string).collect();
    names.join(", ")
}
