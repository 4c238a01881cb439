//! Follows the tutorial as a reader does.

use std::fs;
use std::path::{Path, PathBuf};

use super::{assert_prints, blocks, checkout, commands, copy_examples};
use crate::support::Folder;

/// Makes the one change of a `diff` block, which names its file in the first line.
fn patch(folder: &Folder, here: &Path, diff: &str) {
    let mut lines = diff.lines();
    let path = here.join(lines.next().unwrap().strip_prefix("--- ").unwrap());
    let side = |other: char| -> String {
        let kept = lines.clone().filter(|line| !line.starts_with(other));
        kept.map(|line| format!("{}\n", &line[1..])).collect()
    };
    let text = fs::read_to_string(folder.path(&path)).unwrap();
    assert_eq!(text.matches(&side('+')).count(), 1, "{diff}");
    folder.write(path, text.replace(&side('+'), &side('-')));
}

#[test]
fn each_step_does_what_it_says() {
    let folder = Folder::with(&[]);
    let mut here = PathBuf::from("checkout");
    copy_examples(&folder, &here);
    let page = fs::read_to_string(checkout().join("docs/tutorial.md")).unwrap();
    let mut codes = Vec::new();
    for (language, text) in blocks(&page) {
        match language {
            "diff" => patch(&folder, &here, text),
            "toml" => folder.write(here.join("ucsan.toml"), text),
            _ => {}
        }
        for (line, shown) in commands((language, text)) {
            if let Some(next) = line.strip_prefix("cd ") {
                here.push(next);
                continue;
            }
            let done = folder.shell(&format!("cd '{}'; {line}", here.display()));
            let finds = line.contains("# exits with 1")
                || shown.iter().any(|own| own.starts_with("error["));
            assert_eq!(done.code, Some(finds.into()), "{line}\n{done:#?}");
            assert_prints(line, &done.stdout, &shown);
            codes.push(finds);
        }
    }
    assert!(codes.len() > 8 && codes.contains(&true), "{codes:?}");
}
