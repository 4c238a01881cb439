//! JUnit XML: each entry is a test case, which fails if it has findings.

use std::time::Duration;

use itertools::Itertools;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use ucsan_model::words::printable;
use ucsan_model::{Entry, Finding, Report, Verdict};

use crate::text::{self, Style};
use crate::wording;

pub(crate) fn document(report: &Report) -> String {
    let seconds = report.entries.iter().map(|entry| entry.seconds).sum();
    let time = Duration::try_from_secs_f64(seconds).unwrap_or_default();
    let cases = report.entries.iter().map(|entry| case(entry, report));
    let mut suite = TestSuite::new("cargo-ucsan");
    suite.set_time(time).add_test_cases(cases);
    for failure in wording::other_failures(report) {
        let mut status = TestCaseStatus::skipped();
        status.set_message(printable(&failure));
        suite.add_test_case(TestCase::new(printable(&failure), status));
    }
    let mut document = quick_junit::Report::new("cargo-ucsan");
    document.set_time(time).add_test_suite(suite);
    document.to_string().expect("writing to memory cannot fail")
}

fn case(entry: &Entry, report: &Report) -> TestCase {
    let reaches = |finding: &&Finding| {
        finding.entry == entry.entry || finding.also.iter().any(|seen| seen.entry == entry.entry)
    };
    let findings: Vec<_> = report.findings.iter().filter(reaches).collect();
    let gaps = printable(&entry.gaps.iter().join("; "));
    let mut status = TestCaseStatus::success();
    if let (Verdict::Bugs, Some(first)) = (entry.verdict, findings.first()) {
        let style = Style {
            colour: false,
            verbose: true,
        };
        // Many readers show only the first failure of a case, so one holds them all.
        let mut texts = findings.iter().map(|one| text::finding(one, style));
        let message = format!("{} at {}", first.headline(), first.place);
        status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        status.set_type(printable(&first.kind));
        status.set_message(printable(&message));
        status.set_description(texts.join("\n"));
    } else if entry.verdict == Verdict::Unsupported {
        status = TestCaseStatus::skipped();
        status.set_message(&gaps);
    }
    let verdict = wording::verdict_name(&entry.verdict);
    let summary = format!("{verdict}, {}\n{gaps}", wording::figures(entry));
    let mut case = TestCase::new(printable(&entry.entry), status);
    case.set_classname(printable(&entry.file))
        .set_time(Duration::try_from_secs_f64(entry.seconds).unwrap_or_default())
        .set_system_out(summary.trim_end());
    case
}
