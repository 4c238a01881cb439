//! The kinds of site that a search treats specially.

use ucsan_model::{Program, SiteId, SiteKind};

fn is(program: &Program, site: SiteId, kind: SiteKind) -> bool {
    program.site(site).is_some_and(|site| site.kind == kind)
}

/// Whether coverage counts a site: it is a branch in the user's code.
pub(crate) fn is_own_branch(program: &Program, site: SiteId) -> bool {
    is(program, site, SiteKind::Branch) && !program.in_model(site) && !program.in_rust_library(site)
}

pub(crate) fn is_indirect_call(program: &Program, site: SiteId) -> bool {
    is(program, site, SiteKind::Call { callee: None })
}
