//! JUnit XML: each entry is a test case, which fails if it has findings.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use ucsan_model::words::printable;
use ucsan_model::{Entry, Finding, Report, Verdict};

use crate::format::Style;
use crate::text;

type Xml = Writer<Vec<u8>>;

pub(super) fn document(report: &Report) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    // Writing to memory cannot fail.
    _ = write(&mut xml, report);
    String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n"
}

fn write(xml: &mut Xml, report: &Report) -> io::Result<()> {
    let findings_of = |entry: &Entry| -> Vec<&Finding> {
        let reaches = |finding: &&Finding| {
            finding.entry == entry.entry
                || finding.also.iter().any(|seen| seen.entry == entry.entry)
        };
        let findings = report
            .findings
            .iter()
            .filter(|_| entry.verdict == Verdict::Bugs);
        findings.filter(reaches).collect()
    };
    let cases: Vec<_> = report.entries.iter().map(|e| (e, findings_of(e))).collect();
    let failures = cases
        .iter()
        .filter(|(_, findings)| !findings.is_empty())
        .count();
    let skipped = cases
        .iter()
        .filter(|(e, _)| e.verdict == Verdict::Unsupported)
        .count();
    let seconds = report
        .entries
        .iter()
        .fold(0.0, |sum, entry| sum + entry.seconds);
    let totals = [
        ("name", "cargo-ucsan".into()),
        ("tests", cases.len().to_string()),
        ("failures", failures.to_string()),
        ("errors", "0".into()),
        ("time", format!("{seconds:.3}")),
    ];
    let totals = || {
        totals
            .iter()
            .map(|(name, value): &(_, String)| (*name, value.as_str()))
    };
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suites = xml.create_element("testsuites").with_attributes(totals());
    suites.write_inner_content(|xml| {
        let suite = xml.create_element("testsuite").with_attributes(totals());
        let suite = suite.with_attribute(("skipped", skipped.to_string().as_str()));
        suite.write_inner_content(|xml| {
            cases
                .iter()
                .try_for_each(|(entry, findings)| case(xml, entry, findings))
        })?;
        Ok(())
    })?;
    Ok(())
}

fn case(xml: &mut Xml, entry: &Entry, findings: &[&Finding]) -> io::Result<()> {
    let attributes = [
        ("name", &*printable(&entry.entry)),
        ("classname", &printable(&entry.file)),
        ("time", &format!("{:.3}", entry.seconds)),
    ];
    let gaps: Vec<_> = entry.gaps.iter().map(ToString::to_string).collect();
    let gaps = printable(&gaps.join("; "));
    let case = xml.create_element("testcase").with_attributes(attributes);
    case.write_inner_content(|xml| {
        // Many readers show only the first failure of a case, so one holds them all.
        if let Some(first) = findings.first() {
            let style = Style {
                colour: false,
                verbose: true,
            };
            let texts: Vec<String> = findings.iter().map(|f| text::finding(f, style)).collect();
            let message = printable(&format!("{} at {}", first.headline(), first.place));
            (xml.create_element("failure"))
                .with_attributes([("type", &*printable(&first.kind)), ("message", &message)])
                .write_text_content(BytesText::new(&texts.join("\n")))?;
        } else if entry.verdict == Verdict::Unsupported {
            xml.create_element("skipped")
                .with_attribute(("message", &*gaps))
                .write_empty()?;
        }
        let summary = format!(
            "{}, {}\n{gaps}",
            text::verdict_name(entry.verdict),
            text::figures(entry)
        );
        xml.create_element("system-out")
            .write_text_content(BytesText::new(summary.trim_end()))?;
        Ok(())
    })?;
    Ok(())
}
