//! The annotated programs and their metadata, embedded so that an installed command has them.

/// The name and contents of each file in `tests/`.
pub(crate) static TESTS: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/tests.rs"));

/// The name and contents of each file in `metadata/`.
pub(crate) static METADATA: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/metadata.rs"));
