use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

/// Which half of a configuration is measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Sanitized,
    /// The same compiler without the sanitizer. Validation programs do not run.
    Baseline,
}

/// Where binaries come from and where they go.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binaries {
    Temporary,
    /// Build every program into this folder.
    Keep(PathBuf),
    /// Build nothing, and run what this folder holds.
    Prebuilt(PathBuf),
}

impl Binaries {
    pub(super) fn folder(&self) -> Option<&Path> {
        match self {
            Self::Temporary => None,
            Self::Keep(folder) | Self::Prebuilt(folder) => Some(folder),
        }
    }
}

/// How to evaluate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The folder for sources, scratch files and the cache.
    pub out: PathBuf,
    pub jobs: NonZeroUsize,
    /// The compiler that stands in for plain `clang`.
    pub cc: Option<PathBuf>,
    /// How often each program runs. With more than one run, the cache is not used.
    pub repeat: NonZeroUsize,
    pub cache: bool,
    /// Keep clang's driver, the default linker and the symbolizer, even where they only cost time.
    pub exact: bool,
    /// Carry on with a case whose verdict is already known.
    pub all_variants: bool,
    pub binaries: Binaries,
    /// Setting this ends all processes, and the evaluation with [`crate::Error::Interrupted`].
    pub stop: &'static AtomicBool,
}

impl Settings {
    pub fn new(out: PathBuf) -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Self {
            out,
            jobs: std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            cc: None,
            repeat: NonZeroUsize::MIN,
            cache: true,
            exact: false,
            all_variants: false,
            binaries: Binaries::Temporary,
            stop: &NEVER,
        }
    }

    pub(super) fn uses_cache(&self) -> bool {
        self.cache && self.repeat.get() == 1 && self.binaries == Binaries::Temporary
    }

    pub(super) fn builds(&self) -> bool {
        !matches!(self.binaries, Binaries::Prebuilt(_))
    }

    /// The parent of the scratch folders.
    pub(super) fn work(&self) -> PathBuf {
        self.out.join("work")
    }

    /// Where the commands that are shown to the user put their binary.
    pub(super) fn rerun_binary(&self, program: &str) -> PathBuf {
        self.work().join(program)
    }
}
