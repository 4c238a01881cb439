use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use ucsan_model::words::printable;

use super::tables::{printable_lines, with_baselines};
use super::text::program;
use crate::{CaseResult, Measurement, Verdict};

/// One test suite for each sanitizer. A miss is a failure, a case that could not be judged an
/// error, and a bug that could not be attempted is skipped. The worst repeat counts.
pub fn junit(measurements: &[Measurement]) -> String {
    let mut report = Report::new("mset");
    for measurement in with_baselines(measurements) {
        let name = printable(&measurement.name);
        let mut suite = TestSuite::new(&name);
        suite.add_test_cases(measurement.cases.iter().map(|case| test_case(&name, case)));
        report.add_test_suite(suite);
    }
    report.to_string().expect("writing to memory cannot fail")
}

fn test_case(sanitizer: &str, case: &CaseResult) -> TestCase {
    let worst = *case.verdicts.iter().min().unwrap_or(&case.verdict());
    let status = match worst {
        Verdict::Reported | Verdict::Crashed => TestCaseStatus::success(),
        Verdict::Precondition | Verdict::Incompatible => TestCaseStatus::skipped(),
        Verdict::Missed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Invalid | Verdict::Unbuilt => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let mut test = TestCase::new(printable(&case.name), status);
    test.set_classname(format!("{sanitizer}.{}", case.bug().name()));
    let message = format!("{worst}: {}", worst.meaning());
    if matches!(test.status, TestCaseStatus::Success { .. }) {
        test.set_system_out(message);
    } else {
        test.status.set_message(message);
    }
    if !worst.scores() {
        let evidence = case.evidence(worst).map(program).unwrap_or_default();
        test.status.set_type(worst.to_string());
        test.status.set_description(printable_lines(&evidence));
    }
    test
}
