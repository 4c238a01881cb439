use super::{score_table, suites, verdict_table};
use crate::Measurement;

/// For each suite, a table in the form of MSET's published one, and one of the score's parts.
pub fn markdown(measurements: &[Measurement]) -> String {
    let sections = suites(measurements).into_iter().map(|(suite, bugs)| {
        format!(
            "## {} cases of the {} suite\n\n{}\n{}",
            measurements[0].total(&bugs),
            suite.name(),
            table(&score_table(measurements, &bugs)),
            table(&verdict_table(measurements, &bugs))
        )
    });
    sections.collect::<Vec<_>>().join("\n")
}

fn table(rows: &[Vec<String>]) -> String {
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row.iter().map(|cell| cell.replace('|', "\\|")).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    let body: String = rows[1..].iter().map(line).collect();
    format!(
        "{}|{}\n{body}",
        line(&rows[0]),
        "---|".repeat(rows[0].len())
    )
}
