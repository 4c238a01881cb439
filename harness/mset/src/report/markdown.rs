use itertools::Itertools;

use super::tables::{Table, suites};
use crate::Measurement;

/// For each suite, a table in the form of MSET's published one, and one of the score's parts.
pub fn markdown(measurements: &[Measurement]) -> String {
    let mut sections = suites(measurements).into_iter().map(|scores| {
        let tables = [table(&scores.by_bug), table(&scores.by_verdict)];
        format!("## {}\n\n{}", scores.title, tables.join("\n"))
    });
    sections.join("\n")
}

fn table(rows: &Table) -> String {
    let line = |row: &Vec<String>| {
        let mut cells = row.iter().map(|cell| cell.replace('|', "\\|"));
        format!("| {} |\n", cells.join(" | "))
    };
    let rule = "---|".repeat(rows[0].len());
    let body: String = rows[1..].iter().map(line).collect();
    format!("{}|{rule}\n{body}", line(&rows[0]))
}
