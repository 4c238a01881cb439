//! The comments that make a program a test.

use cargo_ucsan::ucsan::parse_run_line;
use ucsan_explorer::{Checkers, Limits, Task};
use ucsan_model::FunctionId;
use ucsan_testsuite::Expectation::*;
use ucsan_testsuite::{Annotations, Mistake, Rules};

fn parse(text: &str) -> Result<Annotations, Mistake> {
    Annotations::parse(text, parse_run_line)
}

fn task_of(annotations: &Annotations) -> Task {
    let mut task = Task::new(FunctionId(0));
    annotations.options.apply(&mut task);
    task
}

#[test]
fn repeated_lines_add_up() {
    let text = "// METADATA: a.yaml \n// FLAG: 200 152,2\n//FLAG:201,0\n  // FLAG: 9\n// DISCARD: 1\n\
                    // ABSENT: 199\n// ENV: trace_bounds\n// ENV: KO_TRACE_BB no_enlarge\n// CFLAGS: -O2 '-DA=b c'";
    let annotations = parse(text).unwrap();
    assert_eq!(annotations.metadata.as_deref(), Some("a.yaml"));
    assert_eq!(annotations.clang_args, ["-O2", "-DA=b c"]);
    let expected = [
        (1, Any),
        (152, Exactly(2)),
        (199, Never),
        (200, AtLeastOne),
        (201, AtLeastOne),
    ];
    assert!(matches!(&annotations.rules, Rules::Codes(codes) if *codes == expected.into()));
    let task = task_of(&annotations);
    assert_eq!(
        task.checkers,
        Checkers {
            bounds: true,
            lifetimes: true,
            ..Checkers::NONE
        }
    );
    assert!(
        task.switches.no_enlarge
            && !task.infer_contracts
            && task.limits == Limits::Loops(10)
            && task.switches.whole_reads
    );
}

#[test]
fn run_keeps_the_defaults() {
    let annotations = parse("// RUN: --entry f --loop-limit 3\n*p = 0; // FINDING: 153\n").unwrap();
    assert!(
        matches!(&annotations.rules, Rules::Run { findings, .. } if *findings == [(2, 153)].into())
    );
    let task = task_of(&annotations);
    assert!(
        task.infer_contracts
            && task.checkers == Checkers::DEFAULT
            && task.limits == Limits::Loops(3)
    );
}

#[test]
fn mistakes_are_named() {
    for (text, expected) in [
        ("\n// FLAG: 256", "line 2: `256` is not an exit code"),
        ("// FLAG: 200, 3", "neither CODE nor CODE,COUNT"),
        ("// FLAG: 200\n// ABSENT: 200", "contradicts"),
        ("// ENV: trace_bound", "choose from trace_bounds"),
        ("// RUN: --bugdet 1s", "--budget"),
        ("// RUN:\n// FLAG: 1", "takes the place"),
        ("x; // FINDING: 152", "needs a `// RUN:`"),
    ] {
        let message = parse(text).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
