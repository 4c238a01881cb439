//! A manager reads `ucsan.toml`, as `cargo ucsan run` does.

use crate::common::{explore_with, written};

fn findings_under(config: &str) -> usize {
    let (folder, recipe) = written(&[("a.c", "int last(const char *key) { return key[16]; }\n")]);
    std::fs::write(folder.path().join("ucsan.toml"), config).unwrap();
    explore_with(recipe, "last", |_| {}).report.findings.len()
}

#[test]
fn a_contract_applies() {
    assert_eq!(
        findings_under("[contracts.last]\nbuffers = { key = 16 }"),
        1
    );
    assert_eq!(
        findings_under("[contracts.last]\nbuffers = { key = 17 }"),
        0
    );
}

#[test]
fn a_file_that_does_not_fit_is_no_error() {
    assert_eq!(findings_under("not toml"), 0);
    assert_eq!(
        findings_under("[contracts.last]\nbuffers = { absent = 16 }"),
        0
    );
}
