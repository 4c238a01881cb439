//! Composes the cases from bug type, regions, relation, direction, access and action.
//!
//! Every program ends through `_exit` straight after its access, so that damage from the bug
//! cannot pass for a detection. Whatever must outlive the bug is `volatile` and lives in the
//! section `.data.index`, which also keeps an optimiser from removing the bug.

mod c;
mod extended;
mod free;
mod kinds;
mod layout;
mod parts;
mod spatial;
mod use_after;

use crate::{Case, Program, Suite};

/// The cases of a suite, in the order of the score's columns and then by name.
pub fn suite(suite: Suite) -> Vec<Case> {
    let mut cases = match suite {
        Suite::Core => [spatial::cases(), use_after::cases(), free::cases()].concat(),
        Suite::Extended => [extended::cases(), kinds::cases()].concat(),
        Suite::Custom => Vec::new(),
    };
    cases.sort_by_cached_key(|case| (case.bug(), case.name.clone()));
    cases
}

/// Two programs that show whether a sanitizer can be measured at all. The first has no bug and
/// must finish. The second overflows and never exits with the value for "not detected".
pub(crate) fn controls() -> [Program; 2] {
    let control = |name: &str, summary, size, ending| {
        let mut code = c::Code::default();
        code.main(format!(
            "char *origin = malloc({size});
            published = origin;
            length = 9;
            memset(origin, 'X', length);"
        ));
        code.main(ending);
        let mut program = c::program(name.to_owned(), summary, &code);
        let includes = c::HEADERS.map(|(name, _)| c::include(name)).concat();
        program.source = format!("{includes}\n{}", program.source);
        program
    };
    [
        control(
            "control",
            "No bug: this program must finish.",
            16,
            "free(origin);",
        ),
        control(
            "control_overflow",
            "A heap overflow, after which this program exits with another value.",
            8,
            "_exit(PRECONDITIONS_FAILED_VALUE);",
        ),
    ]
}

/// Whether the controls include every file that `source` includes, so that the fingerprint of
/// their build stands for its build too.
pub(crate) fn covered_by_controls(source: &str) -> bool {
    let reads_a_file = |line: &&str| {
        let directive = line.strip_prefix('#').unwrap_or_default().trim_start();
        ["include", "embed", "import"]
            .iter()
            .any(|word| directive.starts_with(word))
    };
    let covered = c::HEADERS.map(|(name, _)| c::include(name));
    let mut includes = source.lines().map(str::trim).filter(reads_a_file);
    includes.all(|line| covered.iter().any(|include| include.trim() == line))
}
