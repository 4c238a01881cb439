use super::{escape, program, with_baselines};
use crate::{CaseResult, Measurement, Verdict};

/// One test suite for each sanitizer. A miss is a failure, a case that could not be judged an
/// error, and a bug that could not be attempted is skipped. The worst repeat counts.
pub fn junit(measurements: &[Measurement]) -> String {
    let mut xml =
        String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"mset\">\n");
    for measurement in with_baselines(measurements) {
        let name = escape(&measurement.name);
        let count = |tag| {
            measurement
                .cases
                .iter()
                .filter(|case| outcome(case).1 == tag)
                .count()
        };
        xml += &format!(
            "  <testsuite name=\"{name}\" tests=\"{}\" failures=\"{}\" errors=\"{}\" skipped=\"{}\">\n",
            measurement.cases.len(),
            count("failure"),
            count("error"),
            count("skipped")
        );
        for case in &measurement.cases {
            let (verdict, tag) = outcome(case);
            let message = format!("{verdict}: {}", verdict.meaning());
            let evidence = case
                .programs
                .iter()
                .find(|run| run.verdict == Some(verdict));
            let inner = match tag {
                "system-out" => format!("<{tag}>{message}</{tag}>"),
                "skipped" => format!("<{tag} message=\"{message}\"/>"),
                _ => format!(
                    "<{tag} type=\"{verdict}\" message=\"{message}\">{}</{tag}>",
                    escape(&evidence.map(program).unwrap_or_default())
                ),
            };
            xml += &format!(
                "    <testcase classname=\"{name}.{}\" name=\"{}\">{inner}</testcase>\n",
                case.bug().name(),
                escape(&case.name)
            );
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn outcome(case: &CaseResult) -> (Verdict, &'static str) {
    let worst = case
        .verdicts
        .iter()
        .copied()
        .fold(case.verdict(), Verdict::min);
    let tag = match worst {
        Verdict::Reported | Verdict::Crashed => "system-out",
        Verdict::Precondition | Verdict::Incompatible => "skipped",
        Verdict::Missed => "failure",
        Verdict::Invalid | Verdict::Unbuilt => "error",
    };
    (worst, tag)
}
