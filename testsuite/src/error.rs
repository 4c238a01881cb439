//! Why a test could not be run.

use std::io;
use std::path::PathBuf;

use crate::annotations::Mistake;

/// Each message is complete, with the remedy.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Unreadable(#[from] ucsan_model::files::Error),
    #[error("{}: {source}", path.display())]
    Annotation { path: PathBuf, source: Mistake },
    #[error("{}: its METADATA, {name}, is not in metadata/", test.display())]
    NoMetadata { test: PathBuf, name: String },
    #[error("{}: {source}", folder.display())]
    Folder { folder: PathBuf, source: io::Error },
    #[error("{}: it has no programs in tests/ or test/; name the folder above those", .0.display())]
    NoPrograms(PathBuf),
    #[error("{}: {} is the test `{name}` too; rename one of them", path.display(), other.display())]
    SameName {
        path: PathBuf,
        other: PathBuf,
        name: String,
    },
    #[error("there is no test `{name}`; {suggestion}")]
    NoTest { name: String, suggestion: String },
    #[error("`{name}` is neither a file nor a bundled test; {suggestion}")]
    NoFileOrTest { name: String, suggestion: String },
    #[error(transparent)]
    Pipeline(#[from] ucsan_pipeline::Error),
}
