//! Static libraries.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use object::read::archive::ArchiveFile;

use crate::files;

/// The file names of its members; none if it is no archive.
pub(crate) fn member_names(path: &Path) -> HashSet<String> {
    let bytes = fs::read(path).unwrap_or_default();
    let Ok(archive) = ArchiveFile::parse(&*bytes) else {
        return HashSet::new();
    };
    let names = archive.members().flatten().map(|member| {
        let path = String::from_utf8_lossy(member.name());
        files::name(Path::new(&*path)).into_owned()
    });
    names.collect()
}
