//! The models of the C library against the real functions.

use crate::support::{Folder, clang, findings};

#[test]
fn models_give_what_the_c_library_does() {
    let folder = Folder::with(&[("a.c", include_str!("differential.c"))]);
    folder.run(clang(), "-w -fno-builtin a.c -lm").exits(0);
    let digests = folder.run(folder.path("a.out"), "").exits(0).stdout;
    let flags = format!("--no-confirm --budget 120s -- -fno-builtin -DEXPECTED={digests}");
    let report = folder.ucsan(&format!("run a.c --entry compare --format json {flags}"));
    let report = report.json();
    assert_eq!(findings(&report), [], "these lines differ");
    // One path for each digest, and one that makes no call.
    let paths = digests.matches(',').count() + 1;
    assert_eq!(report["entries"][0]["paths"], paths, "{report}");
}
