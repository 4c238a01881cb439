//! The grade that each kind of assumption allows. A finding has the lowest of those that it needs.

use ucsan_model::{Assumption, AssumptionKind, Confidence, Finding, Remark};

/// The highest grade of a finding that needs this.
pub fn allows(kind: AssumptionKind) -> Confidence {
    use AssumptionKind::{FieldValue, GuessedContract, GuessedExtent, InternalFunction};
    match kind {
        InternalFunction | GuessedExtent | FieldValue | GuessedContract => Confidence::Medium,
        _ => Confidence::Low,
    }
}

/// The only ways in which a finding's grade changes.
pub trait Grading {
    /// Records one more assumption, which may lower the grade.
    fn assume(&mut self, kind: AssumptionKind, text: impl Into<Remark>);

    /// Drops the assumptions of one kind, now known to hold, which may raise the grade.
    fn discharge(&mut self, kind: AssumptionKind);

    /// Whether it is more than a lead, and so worth reruns and a place in a scan's report.
    fn is_credible(&self) -> bool;

    /// Whether it is credible only if some caller passes an internal function these arguments.
    fn needs_a_caller(&self) -> bool;

    /// Lowers such a finding, after searches from the named callers did not show it.
    fn no_caller_shows_it(&mut self, tried: &[String]);
}

impl Grading for Finding {
    fn assume(&mut self, kind: AssumptionKind, text: impl Into<Remark>) {
        let text = text.into();
        let is_known =
            |known: &Assumption| known.kind == kind && known.text.to_string() == text.to_string();
        if !self.assumptions.iter().any(is_known) {
            self.assumptions.push(Assumption { kind, text });
        }
        self.confidence = self.confidence.min(allows(kind));
    }

    fn discharge(&mut self, kind: AssumptionKind) {
        self.assumptions.retain(|assumed| assumed.kind != kind);
        let grades = self.assumptions.iter().map(|assumed| allows(assumed.kind));
        self.confidence = grades.min().unwrap_or(Confidence::High);
    }

    fn is_credible(&self) -> bool {
        self.confidence > Confidence::Low
    }

    fn needs_a_caller(&self) -> bool {
        let mut kinds = self.assumptions.iter().map(|assumed| assumed.kind);
        self.is_credible() && kinds.any(|kind| kind == AssumptionKind::InternalFunction)
    }

    fn no_caller_shows_it(&mut self, tried: &[String]) {
        let why = match tried {
            [] => "nothing calls the function by name".to_owned(),
            _ => format!("reruns from `{}` found no way", tried.join("`, `")),
        };
        let text = format!("a caller leads here, although {why}");
        self.assume(AssumptionKind::RuledOutByCallers, text);
    }
}
