use serde_json::{Value, json};

use crate::{Bug, CaseResult, Measurement, Spread, Suite, Verdict};

/// The version of the JSON report.
pub(crate) const SCHEMA: u32 = 1;

/// The report for programs. `score` and `verdict` are those of the first repeat.
pub fn json(measurements: &[Measurement]) -> String {
    let sanitizers: Vec<_> = measurements.iter().map(sanitizer).collect();
    let report = json!({ "schema": SCHEMA, "sanitizers": sanitizers });
    format!("{report:#}\n")
}

fn sanitizer(measurement: &Measurement) -> Value {
    let mut result = json!({
        "name": measurement.name,
        "compiler": measurement.compiler,
        "repeats": measurement.repeats(),
        "cases": measurement.cases.iter().map(case).collect::<Vec<_>>(),
    });
    for suite in Suite::ALL {
        // The core suite's keys are always there, so that scripts can rely on them.
        let prefix = match suite {
            Suite::Core => String::new(),
            _ if measurement.bugs(suite).is_empty() => continue,
            _ => format!("{suite}_"),
        };
        let bugs: Vec<Bug> = Bug::all().filter(|bug| bug.suite() == suite).collect();
        let by_bug = |figure: &dyn Fn(&[Bug]) -> Value| -> Value {
            bugs.iter()
                .map(|bug| (bug.name(), figure(&[*bug])))
                .collect()
        };
        let score = |figure: fn(Spread) -> Value| by_bug(&|bug| figure(measurement.score(bug)));
        let part = |verdict: Verdict| {
            (
                verdict.to_string(),
                measurement.count(&bugs, verdict).each()[0],
            )
        };
        result[format!("{prefix}total")] = by_bug(&|bug| measurement.total(bug).into());
        result[format!("{prefix}score")] = score(|spread| spread.each()[0].into());
        result[format!("{prefix}verdicts")] = Value::from_iter(Verdict::ALL.map(part));
        if measurement.repeats() > 1 {
            result[format!("{prefix}scores")] = score(|spread| spread.each().into());
            result[format!("{prefix}mean")] = score(|spread| spread.mean().into());
            result[format!("{prefix}sigma")] = score(|spread| spread.sigma().into());
        }
    }
    if let Some(baseline) = &measurement.baseline {
        result["baseline"] = sanitizer(baseline);
    }
    result
}

fn case(case: &CaseResult) -> Value {
    let mut result = json!({
        "name": case.name,
        "suite": case.bug().suite().to_string(),
        "verdict": case.verdict(),
        "cached": case.cached(),
    });
    if case.verdicts.len() > 1 {
        result["verdicts"] = json!(case.verdicts);
    }
    if let Some(program) = case.evidence(case.verdict()) {
        result["program"] = json!(program.name);
        result["ending"] = json!(program.ending.to_string());
        if program.verdict < Some(Verdict::Missed) {
            result["output"] = json!(program.output);
        }
    }
    result
}
