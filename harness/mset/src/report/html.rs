use super::{ending, escape, score_table, suites, verdict_table, with_baselines};
use crate::{Bug, CaseResult, Measurement, Verdict};

/// One page that needs no other file: the scores, and a heat map of sanitizers by cases.
pub fn html(measurements: &[Measurement]) -> String {
    let legend = Verdict::ALL.map(|verdict| {
        format!(
            "<li><b class=\"{verdict}\">{verdict}</b> {}</li>",
            verdict.meaning()
        )
    });
    let mut body = format!("<ul class=\"legend\">{}</ul>\n", legend.concat());
    let columns = with_baselines(measurements);
    for (suite, bugs) in suites(measurements) {
        body += &format!(
            "<h2>{} cases of the {} suite</h2>\n",
            columns[0].total(&bugs),
            suite.name()
        );
        body += &table(&score_table(measurements, &bugs));
        body += &table(&verdict_table(measurements, &bugs));
        body.extend(bugs.iter().map(|bug| heat_map(&columns, *bug)));
    }
    include_str!("page.html").replace("<!-- body -->\n", &body)
}

fn table(rows: &[Vec<String>]) -> String {
    let row = |cells: &[String], tag: &str| {
        let rest: String = cells[1..]
            .iter()
            .map(|cell| format!("<{tag}>{}</{tag}>", escape(cell)))
            .collect();
        format!("<tr><th>{}</th>{rest}</tr>\n", escape(&cells[0]))
    };
    let body: String = rows[1..].iter().map(|cells| row(cells, "td")).collect();
    format!(
        "<div class=\"wide\"><table class=\"scores\">\n{}{body}</table></div>\n",
        row(&rows[0], "th")
    )
}

/// A strip for each sanitizer that shows the bug type at a glance, and the same cells with the
/// cases' names in a table that unfolds.
fn heat_map(columns: &[&Measurement], bug: Bug) -> String {
    let rows: Vec<usize> = (0..columns[0].cases.len())
        .filter(|&row| columns[0].cases[row].bug() == bug)
        .collect();
    let mut strips = String::new();
    let mut header = String::new();
    for column in columns {
        let cases = rows.iter().filter_map(|&row| column.cases.get(row));
        let cells: String = cases.map(|case| cell("i", case, "")).collect();
        strips += &format!("<span>{}</span><div>{cells}</div>\n", escape(&column.name));
        header += &format!("<th>{}</th>", escape(&column.name));
    }
    let named = rows.iter().map(|&row| {
        let cases = columns.iter().filter_map(|column| column.cases.get(row));
        let cells: String = cases
            .map(|case| cell("td", case, case.verdict().name()))
            .collect();
        format!(
            "<tr><th>{}</th>{cells}</tr>\n",
            escape(&columns[0].cases[row].name)
        )
    });
    format!(
        "<h3>{}</h3>\n<div class=\"map\">{strips}</div>\n<details><summary>{} cases by name</summary>\n\
         <div class=\"wide\"><table class=\"cases\"><tr><th>Case</th>{header}</tr>\n{}</table></div></details>\n",
        bug.title(),
        rows.len(),
        named.collect::<String>()
    )
}

fn cell(tag: &str, case: &CaseResult, text: &str) -> String {
    let verdict = case.verdict();
    let varies = case.verdicts.iter().any(|other| *other != verdict);
    let class = if varies { " varies" } else { "" };
    let title = escape(&format!("{}: {verdict} {}", case.name, ending(case)));
    format!("<{tag} class=\"{verdict}{class}\" title=\"{title}\">{text}</{tag}>")
}
