//! Gathers the words for a fault into its finding.

use ucsan_explorer::Witness;
use ucsan_model::{Finding, SourceMap};
use ucsan_seeds::view::View;

use super::{fault, input, rust};
use crate::causes::Needs;
use crate::fault::region_of;

/// Fills in a finding that has its place and its stack.
pub(crate) fn describe(finding: &mut Finding, needs: &Needs<'_>, sources: &SourceMap<'_>) {
    let Needs { view, witness, .. } = *needs;
    describe_fault(finding, view, witness, sources);
    finding.causes = input::causes(needs, sources);
    if let Some(call) = &view.call {
        return rust::describe(finding, call, view, witness, sources);
    }
    finding.input = input::bindings(needs);
    finding.objects = view.graph();
}

/// Only what happened, and to which object.
pub(crate) fn describe_fault(
    finding: &mut Finding,
    view: &View<'_>,
    witness: &Witness,
    sources: &SourceMap<'_>,
) {
    if let Some(region) = region_of(witness) {
        finding.allocated = sources.innermost(&region.allocated);
        finding.freed = sources.innermost(&region.freed);
    }
    finding.out_of_scope = fault::is_out_of_scope(witness);
    if view.call.is_none() {
        finding.message = fault::message(witness, witness.inside.as_deref());
        finding.detail = fault::detail(view, witness).unwrap_or_default();
    }
}
