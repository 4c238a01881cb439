//! One HTML page that needs no other file and runs no script.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};
use std::path::Path;

use ucsan_model::words::{count, printable};
use ucsan_model::{Branch, Entry, Finding, Place, Report, SourceFiles};

use crate::{graph, text};

/// A longer file is shown only around its branches and findings.
const WHOLE_FILE_LIMIT: usize = 400;
const CONTEXT: usize = 3;
/// The characters of a source line.
const LINE_LIMIT: usize = 400;

/// Shows as text, whatever it holds.
pub(super) struct Escaped<T>(pub T);

impl<T: fmt::Display> fmt::Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&quick_xml::escape::escape(printable(&self.0.to_string())))
    }
}

pub(super) fn page(report: &Report) -> String {
    let mut page = String::new();
    // Writing to a string cannot fail.
    _ = write_page(&mut page, report);
    page
}

fn write_page(out: &mut String, report: &Report) -> fmt::Result {
    let totals = Escaped(text::totals(report));
    writeln!(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\
         <title>cargo ucsan: {totals}</title>\n<style>\n{}</style></head>\n\
         <body><header><h1>cargo ucsan</h1><p>{totals}</p><nav><a href=\"#findings\">Findings</a>\
         <a href=\"#entries\">Entries</a><a href=\"#coverage\">Coverage</a></nav></header><main>",
        include_str!("page.css")
    )?;
    let mut files: BTreeMap<&str, &[Branch]> = BTreeMap::new();
    files.extend(report.findings.iter().map(|f| (&*f.place.file, &[][..])));
    files.extend(
        report
            .branches
            .iter()
            .map(|(file, branches)| (&**file, &**branches)),
    );
    writeln!(out, "<h2 id=\"findings\">Findings</h2>")?;
    if report.findings.is_empty() {
        writeln!(out, "<p>None.</p>")?;
    }
    for found in &report.findings {
        let file = files.keys().position(|&file| file == found.place.file);
        finding(out, found, file.unwrap_or_default())?;
    }
    entries(out, &report.entries)?;
    writeln!(
        out,
        "<h2 id=\"coverage\">Coverage</h2><p class=\"key\">Sides of the branches on a line that a \
         run took: <span class=\"all\">all</span> <span class=\"some\">some</span> \
         <span class=\"none\">none</span></p>"
    )?;
    for (index, (file, branches)) in files.iter().enumerate() {
        let findings = report.findings.iter().filter(|f| f.place.file == *file);
        let findings = findings.map(|f| (f.place.line as usize, f)).collect();
        coverage(out, (index, file), branches, &findings, files.len() <= 3)?;
    }
    writeln!(out, "</main></body></html>")
}

fn finding(out: &mut String, finding: &Finding, file: usize) -> fmt::Result {
    let (id, grade) = (Escaped(&finding.id), finding.confidence);
    writeln!(
        out,
        "<article id=\"finding-{id}\"><h3><span class=\"badge {grade}\">{grade}</span> {} \
         <a class=\"id\" href=\"#file-{file}-{}\">{id}</a></h3>",
        Prose(&finding.headline()),
        finding.place.line
    )?;
    excerpt(out, &finding.place, &finding.detail, "fault")?;
    for (place, label) in text::related(finding) {
        excerpt(out, place, label, "related")?;
    }
    write!(
        out,
        "<dl><dt>entry</dt><dd>{}</dd>",
        Escaped(&finding.entry)
    )?;
    for (label, lines, _) in text::sections(finding) {
        write!(out, "<dt>{label}</dt><dd>")?;
        (lines.iter()).try_for_each(|line| write!(out, "<div>{}</div>", Escaped(line)))?;
        write!(out, "</dd>")?;
    }
    writeln!(
        out,
        "<dt>replay</dt><dd>{}</dd></dl>",
        Escaped(text::replay_command(finding))
    )?;
    graph::draw(out, &finding.objects)?;
    writeln!(out, "</article>")
}

/// Text in which backquotes mark code.
struct Prose<'a>(&'a str);

impl fmt::Display for Prose<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0.split('`').enumerate()).try_for_each(|(index, part)| match index % 2 {
            0 => write!(f, "{}", Escaped(part)),
            _ => write!(f, "<code>{}</code>", Escaped(part)),
        })
    }
}

fn excerpt(out: &mut String, place: &Place, label: &str, class: &str) -> fmt::Result {
    let (line, range) = text::excerpt(place);
    let [before, marked, after] = [0..range.start, range.clone(), range.end..line.len()]
        .map(|part| Escaped(String::from_iter(&line[part])));
    writeln!(
        out,
        "<figure class=\"{class}\"><figcaption>{} <em>{}</em></figcaption>\
         <pre>{before}<mark>{marked}</mark>{after}</pre></figure>",
        Escaped(place),
        Prose(label)
    )
}

fn entries(out: &mut String, entries: &[Entry]) -> fmt::Result {
    writeln!(
        out,
        "<h2 id=\"entries\">Entries</h2><div class=\"wide\"><table class=\"entries\"><tr><th>Entry<th>Verdict\
         <th>Runs<th>Paths<th>Branches<th>Seconds<th>Why the search stopped"
    )?;
    for entry in entries {
        let verdict = text::verdict_name(entry.verdict);
        write!(
            out,
            "<tr><td><code>{}</code><td><span class=\"badge {verdict}\">{verdict}</span><td>{}<td>{}\
             <td>{} of {}<td>{:.1}<td>",
            Escaped(&entry.entry),
            entry.runs,
            entry.paths,
            entry.coverage.covered,
            entry.coverage.branches,
            entry.seconds
        )?;
        if entry.gaps.is_empty() {
            write!(out, "no path was left")?;
        }
        (entry.gaps.iter())
            .try_for_each(|gap| write!(out, "<div>{}</div>", Prose(&gap.to_string())))?;
        writeln!(out)?;
    }
    writeln!(out, "</table></div>")
}

fn coverage(
    out: &mut String,
    (index, file): (usize, &str),
    branches: &[Branch],
    findings: &BTreeMap<usize, &Finding>,
    open: bool,
) -> fmt::Result {
    // The sides taken, and all sides.
    let mut sides = BTreeMap::<usize, (usize, usize)>::new();
    for branch in branches {
        let (taken, all) = sides.entry(branch.line as usize).or_default();
        *taken += branch.taken.iter().filter(|&&taken| taken).count();
        *all += 2;
    }
    writeln!(
        out,
        "<details{}><summary><code>{}</code> {} of {} branches, {}</summary>",
        if open || !findings.is_empty() {
            " open"
        } else {
            ""
        },
        Escaped(file),
        sides.values().map(|(taken, _)| taken).sum::<usize>(),
        2 * branches.len(),
        count(findings.len(), "finding")
    )?;
    let lines = SourceFiles::default().lines(Path::new(file));
    if lines.is_empty() {
        return writeln!(out, "<p>The file cannot be read from here.</p></details>");
    }
    let marked: BTreeSet<usize> = sides.keys().chain(findings.keys()).copied().collect();
    let near = |line: usize| {
        marked
            .range(line.saturating_sub(CONTEXT)..=line + CONTEXT)
            .next()
    };
    write!(out, "<div class=\"wide\"><table class=\"source\">")?;
    let mut previous = 0;
    for (number, line) in (1..).zip(lines.iter()) {
        if lines.len() > WHOLE_FILE_LIMIT && near(number).is_none() {
            continue;
        }
        if std::mem::replace(&mut previous, number) + 1 < number {
            write!(out, "<tr class=\"gap\"><td>⋮<td><td>")?;
        }
        let (class, tally) = match sides.get(&number) {
            None => ("", String::new()),
            Some((0, all)) => ("none", format!("0/{all}")),
            Some((taken, all)) => (
                if taken < all { "some" } else { "all" },
                format!("{taken}/{all}"),
            ),
        };
        let line: String = String::from_utf8_lossy(line)
            .chars()
            .take(LINE_LIMIT)
            .collect();
        let line = Escaped(line.replace('\t', "    "));
        write!(
            out,
            "<tr class=\"{class}\"><td>{number}<td>{tally}<td>{line}"
        )?;
        if let Some(found) = findings.get(&number) {
            let (id, kind) = (Escaped(&found.id), Escaped(&found.kind));
            write!(
                out,
                " <a id=\"file-{index}-{number}\" class=\"badge high\" href=\"#finding-{id}\">{kind}</a>"
            )?;
        }
        writeln!(out)?;
    }
    writeln!(out, "</table></div></details>")
}
