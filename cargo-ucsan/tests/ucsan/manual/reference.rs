//! The reference and `--help` name the same commands and flags.

use std::collections::BTreeSet;
use std::fs;

use super::checkout;
use crate::support::Folder;

fn flags(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '-');
    let flags =
        words.filter(|word| word.len() > 2 && word.starts_with("--") && !word.ends_with('-'));
    flags.map(String::from).collect()
}

fn subcommands(help: &str) -> Vec<&str> {
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let listed = listed.take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line[2..].split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).collect()
}

/// The flags that a help text defines, as opposed to those that its sentences and examples name.
fn defined(help: &str) -> BTreeSet<String> {
    let lines = help
        .lines()
        .map(str::trim_start)
        .filter(|line| line.starts_with('-'));
    lines
        .flat_map(|line| flags(line.split("  ").next().unwrap()))
        .collect()
}

#[test]
fn it_agrees_with_the_help() {
    let folder = Folder::with(&[]);
    let page = fs::read_to_string(checkout().join("docs/reference.md")).unwrap();
    let help = |command: &str| folder.succeeds(&format!("help {command}")).stdout;
    let mut offered = defined(&help(""));
    for command in subcommands(&help("")) {
        assert!(page.contains(&format!("| `{command}")), "{command}");
        let text = help(command);
        offered.extend(defined(&text));
        for inner in subcommands(&text) {
            offered.extend(defined(&help(&format!("{command} {inner}"))));
        }
    }
    offered.remove("--version");
    assert_eq!(
        Vec::from_iter(flags(&page).symmetric_difference(&offered)),
        [""; 0]
    );
}
