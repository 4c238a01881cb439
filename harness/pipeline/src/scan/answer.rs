//! What the process of one entry does, and what it tells its parent.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ucsan_model::{Report, in_seconds};

use super::allowance::Grant;
use super::callers::CallerSearch;
use super::examiner::Examiner;
use super::listing::Listed;
use super::store::Store;
use crate::error::Error;
use crate::event::Event;

/// Errors and warnings cross the pipe as their messages.
#[derive(Serialize, Deserialize)]
pub(super) enum Answer {
    Explored {
        report: Box<Report>,
        warnings: Vec<String>,
    },
    Unsupported(String),
    /// A mistake of the user's, or trouble that every other entry would meet too.
    Fatal(String),
    Interrupted,
}

/// The work of a forked process, which must leave the terminal to its parent.
pub(super) fn answer(
    examiner: Examiner<'_>,
    listed: &Listed,
    grant: Grant,
    store: &Store,
) -> Answer {
    use ucsan_explorer::Error::{Internal, Task};

    let warnings = Mutex::new(Vec::new());
    let collect = |event: Event<'_>| {
        if let (Event::Warning(warning), Ok(mut warnings)) = (event, warnings.lock()) {
            warnings.push(warning.to_string());
        }
    };
    let mut examiner = examiner;
    examiner.pipeline.on_event = &collect;
    let result = examine_and_store(&examiner, listed, grant, store);
    let has_contracts = !examiner.task(listed.function).contracts.is_empty();
    match result {
        Ok(None) => Answer::Interrupted,
        Ok(Some(report)) => Answer::Explored {
            report: report.into(),
            warnings: warnings.into_inner().unwrap_or_default(),
        },
        Err(Error::Explorer(Task(why))) if has_contracts => {
            Answer::Fatal(format!("in the contracts of `{}`: {why}", listed.entry))
        }
        Err(error @ Error::Explorer(Task(_) | Internal(_))) => {
            Answer::Unsupported(error.to_string())
        }
        Err(error) => Answer::Fatal(error.to_string()),
    }
}

/// None if the search was cancelled, and so proves too little to be kept.
fn examine_and_store(
    examiner: &Examiner<'_>,
    listed: &Listed,
    grant: Grant,
    store: &Store,
) -> Result<Option<Report>, Error> {
    let task = grant.apply(examiner.task(listed.function));
    let examined = examiner.examine(&task)?;
    let mut report = examined.report;
    // The listing may have lengthened the function's name, to tell it from others.
    let name = &listed.entry;
    report.entries[0].entry.clone_from(name);
    for finding in &mut report.findings {
        finding.entry.clone_from(name);
        if let Some(seconds) = &mut finding.found_after {
            *seconds = in_seconds(grant.after + Duration::from_secs_f64(*seconds));
        }
        for sighting in &mut finding.also {
            sighting.entry.clone_from(name);
        }
    }
    let mut callers = CallerSearch::new(examiner, listed.function);
    // In C and C++, programs of public calls answer that question.
    if examiner.index.subject.recipe.has_rust() {
        callers.settle(&mut report.findings, &examined.sites)?;
    }
    if examiner.pipeline.cancel.load(Relaxed) {
        return Ok(None);
    }
    store
        .put(name, examiner, report, &callers.dependencies)
        .map(Some)
}
