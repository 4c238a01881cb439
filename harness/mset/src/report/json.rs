use serde_json::{Map, Value, json};

use super::SCHEMA;
use crate::{Bug, CaseResult, Measurement, Spread, Suite, Verdict};

/// The report for programs. `score` and `verdict` are those of the first repeat.
pub fn json(measurements: &[Measurement]) -> String {
    let sanitizers: Vec<_> = measurements.iter().map(sanitizer).collect();
    format!(
        "{:#}\n",
        json!({ "schema": SCHEMA, "sanitizers": sanitizers })
    )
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
            _ => format!("{}_", suite.name()),
        };
        let bugs: Vec<Bug> = Bug::all().filter(|bug| bug.suite() == suite).collect();
        let by_bug = |figure: &dyn Fn(&[Bug]) -> Value| -> Value {
            let entries = bugs
                .iter()
                .map(|bug| (bug.name().to_owned(), figure(&[*bug])));
            entries.collect::<Map<_, _>>().into()
        };
        let score = |figure: fn(Spread) -> Value| by_bug(&|bug| figure(measurement.score(bug)));
        let parts = Verdict::ALL.map(|verdict| {
            let count = measurement.count(&bugs, |v| v == verdict).each()[0];
            (verdict.name().to_owned(), count.into())
        });
        result[format!("{prefix}total")] = by_bug(&|bug| measurement.total(bug).into());
        result[format!("{prefix}score")] = score(|spread| spread.each()[0].into());
        result[format!("{prefix}verdicts")] = Map::from_iter(parts).into();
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
        "suite": case.bug().suite().name(),
        "verdict": case.verdict(),
        "cached": case.cached(),
    });
    if case.verdicts.len() > 1 {
        result["verdicts"] = json!(case.verdicts);
    }
    if let Some(program) = case.evidence() {
        result["program"] = json!(program.name);
        result["ending"] = json!(program.ending.to_string());
        if program.verdict < Some(Verdict::Missed) {
            result["output"] = json!(program.output);
        }
    }
    result
}
