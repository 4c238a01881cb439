//! Files as people save them, in folders as people name them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::support::{Folder, OVERFLOW, UCSAN, findings, finish};

/// `text` as Windows editors save it.
fn encodings(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", text.replace('\n', "  \r\n"));
    let wide = |unit: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(unit).collect();
    [
        wide(u16::to_le_bytes),
        wide(u16::to_be_bytes),
        windows.into(),
    ]
}

#[test]
fn metadata_and_task_files_mean_the_same_in_any_encoding() {
    let folder = Folder::with(&[("a.c", OVERFLOW)]);
    let yaml = "# début\n\n'entry':    'store'\nscope:\n- \"store\"  # itself\n";
    let json = "{\n\t// début\n\t\"_path\": \"a.c\",\n\t\"entry\": \"store\",\n}\n";
    for (name, line, text) in [
        ("m.yaml", "a.c --metadata m.yaml", yaml),
        ("t.json", "t.json", json),
    ] {
        for bytes in encodings(text) {
            folder.write(name, bytes);
            folder.finds_overflow(line);
        }
    }
}

#[test]
fn annotated_sources_mean_the_same_in_any_encoding() {
    let folder = Folder::with(&[]);
    let text = format!(
        "// RUN: --entry store\n// café\n{}",
        OVERFLOW.replace("= 1;", "= 1; // FINDING: 152")
    );
    let latin1 = text.chars().map(|c| c as u8).collect();
    for (index, bytes) in encodings(&text).into_iter().chain([latin1]).enumerate() {
        folder.write(format!("tests/saved{index}.c"), bytes);
    }
    folder.succeeds("test .").prints("4 passed");
}

#[test]
fn odd_paths_never_become_shell_syntax() {
    let odd = "my dir/it's \"$HOME\" #1; $(touch oops) é";
    let folder = Folder::with(&[
        (&format!("{odd}/inc/body.h"), OVERFLOW),
        (&format!("{odd}/-a b.c"), "#include <body.h>"),
    ]);
    let run = || {
        let mut command = folder.command(UCSAN, "run --entry store --format json -v");
        command.arg(format!("{odd}/-a b.c"));
        command.args(["--out", &format!("{odd}/o\\ut")]);
        command.args(["--", &format!("-I{odd}/inc")]);
        finish(&mut command).exits(1)
    };
    let report = run().json();
    assert_eq!(findings(&report), [(152, 3)]);
    assert_eq!(report["findings"][0]["file"], format!("{odd}/inc/body.h"));
    let seed = report["findings"][0]["seed"].as_str().unwrap();
    assert!(folder.path(seed).is_file());
    run().says("Fresh");
    assert!(!folder.path("oops").exists());
}

#[test]
fn a_path_that_is_not_utf8_is_refused_by_name() {
    let folder = Folder::with(&[]);
    let name = OsStr::from_bytes(b"caf\xe9.c");
    folder.write(name, OVERFLOW);
    finish(folder.command(UCSAN, "run --entry store").arg(name))
        .exits(2)
        .says("caf")
        .says("UTF-8");
}
