//! Describes each kind of finding as a rule of SARIF.

use serde_json::{Value, json};

const HELP: &str = "Run the replay command in the message; add --gdb to stop at the fault.";

/// Each kind, its CWE, its severity and its description. Code scanning shows a severity from 7 as
/// high, and one from 4 as medium: high is for what can corrupt memory, and medium for a crash.
#[rustfmt::skip]
const KINDS: &[(&str, u32, &str, &str)] = &[
    ("out-of-bounds", 119, "8.8", "An access lies outside the object that its pointer came from."),
    ("use-after-free", 416, "8.8", "An object is used after it was freed or left its scope."),
    ("use-before-init", 457, "6.5", "A value is used before it is initialised."),
    ("null-dereference", 476, "5.5", "A null pointer is dereferenced."),
    ("division-by-zero", 369, "5.5", "An integer is divided by zero."),
    ("division-overflow", 190, "5.5", "The lowest signed integer is divided by -1."),
    ("double-free", 415, "8.8", "An object is freed twice."),
    ("invalid-free", 763, "7.5", "A pointer is freed that the allocator did not return."),
    ("mismatched-free", 762, "6.5", "A block is released by another allocator than the one that made it."),
    ("overlapping-copy", 475, "5.5", "The source and the destination of a copy overlap."),
    ("missing-argument", 685, "6.5", "A variadic argument is read that the call did not pass."),
    ("dangling-result", 825, "7.5", "A function returns a pointer to an object whose lifetime has ended."),
    ("bad-cast", 843, "7.5", "An object is used as a class that it is not of."),
    ("float-cast-overflow", 681, "3.7", "A float is converted to an integer type that cannot hold it."),
    ("misaligned", 758, "5.5", "An address is not aligned as its access requires."),
    ("invalid-value", 758, "7.5", "A value is not valid for its Rust type, such as a `bool` that is 2."),
    ("unreachable", 758, "7.5", "Code is reached that the compiler was told is unreachable."),
    ("leak", 401, "3.7", "An allocation is never freed."),
    ("abort", 617, "5.5", "The program aborts or an assertion fails."),
    ("upcast", 119, "6.5", "An access lies before the start of an input object."),
    ("stack-exhaustion", 770, "5.5", "The program uses more stack than a thread has."),
    ("fatal-signal", 754, "5.5", "The program is ended by a signal or a trap."),
];

pub(crate) fn rule(kind: &str) -> Value {
    let mut tags = vec!["security".to_owned()];
    let (severity, description) = match KINDS.iter().find(|own| own.0 == kind) {
        Some(&(_, weakness, severity, description)) => {
            tags.push(format!("external/cwe/cwe-{weakness}"));
            (severity, description)
        }
        None => ("5.5", "The program ends abnormally."),
    };
    json!({
        "id": kind,
        "name": kind,
        "shortDescription": { "text": kind.replace('-', " ") },
        "fullDescription": { "text": description },
        "help": { "text": format!("{description} {HELP}") },
        "properties": { "tags": tags, "security-severity": severity },
    })
}

#[cfg(test)]
mod tests {
    use ucsan_runtime::abi::Code;

    use super::*;

    #[test]
    fn every_kind_of_finding_has_a_rule_of_its_own() {
        for code in Code::ALL.iter().filter(|code| code.is_bug()) {
            assert!(KINDS.iter().any(|own| own.0 == code.name()), "{code:?}");
        }
    }
}
