//! Grades, ids, root causes and minimised inputs.

use crate::common::{explore, explore_text};
use ucsan_findings::AssumptionKind::*;
use ucsan_findings::Confidence::{High, Low, Medium};
use ucsan_findings::{Report, Verdict};

#[test]
fn each_finding_is_graded_by_what_it_assumes() {
    for (entry, grade, assumed) in [
        ("lookup", High, &[][..]),
        ("twice", High, &[]),
        ("stub_beside_the_point", High, &[]),
        ("initial_global", High, &[]),
        ("internal", Medium, &[InternalFunction]),
        ("walk", Medium, &[FieldValue]),
        ("decode", High, &[]),
        ("guessed", Medium, &[GuessedExtent]),
        ("from_stub", Low, &[StubResult, StubResult]),
        ("from_output", Low, &[StubResult]),
        ("handled", Low, &[StubResult]),
        ("from_global", Low, &[InventedGlobal]),
    ] {
        let explored = explore("faults.c", entry);
        let finding = explored.only();
        assert_eq!(finding.confidence, grade, "{finding:#?}");
        assert_eq!(explored.assumed(), assumed, "{finding:#?}");
    }
}

#[test]
fn code_that_is_right_under_its_contract_is_not_high() {
    let text = "#include <stdarg.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>
        enum colour { RED, GREEN, BLUE };
        const char *colour_name(enum colour c) { static const char *const n[] = {\"r\", \"g\", \"b\"}; return n[c]; }
        int green(const unsigned char *pixels, size_t count) { return count ? pixels[3 * count - 2] : 0; }
        int formats(va_list ap) { char b[16]; return vsnprintf(b, sizeof b, \"%s\", ap); }
        int fits(const char *name, size_t max_len) { return name[0] && name[1] && max_len > 1; }
        void makes(char **buf, size_t len) { *buf = malloc(len + 1); }";
    let entries = ["colour_name", "green", "formats", "fits", "makes"];
    let best = |explored: crate::common::Explored| {
        explored
            .report
            .findings
            .iter()
            .map(|one| one.confidence)
            .max()
    };
    assert_eq!(
        explore_text(text, entries).map(best),
        [Some(Low), Some(Medium), None, None, None]
    );
}

#[test]
fn a_pointer_that_strays_into_a_global_is_low_unless_the_code_names_it() {
    let text = "char small[8];
        int strays(const char *p) { return (unsigned long)p - (unsigned long)small < 4 ? p[8] : 0; }
        int names(const char *p) { return p == small ? p[8] : 0; }";
    let explored = explore_text(text, ["strays", "names"]);
    assert_eq!(explored.map(|e| e.only().confidence), [Low, High]);
}

#[test]
fn a_global_string_that_lost_its_terminator_is_invented() {
    let text = "#include <string.h>\nchar name[8] = \"abc\";\nint f(void) { return strlen(name); }";
    assert_eq!(explore_text(text, ["f"])[0].assumed(), [InventedGlobal]);
}

#[test]
fn a_function_that_exists_to_abort_is_no_finding() {
    let report = explore("faults.c", "die").report;
    assert_eq!(report.findings, []);
    assert_ne!(report.entries[0].verdict, Verdict::Bugs);
    assert_eq!(explore("faults.c", "asserts").only().kind, "abort");
}

#[test]
fn one_root_cause_is_one_finding() {
    assert_eq!(explore("faults.c", "decode").only().also.len(), 2);
    assert_eq!(explore("faults.c", "two_mistakes").report.findings.len(), 2);
}

#[test]
fn the_input_is_minimised() {
    let explored = explore("faults.c", "decode");
    let input = explored.only().input.iter();
    let input: Vec<_> = input.map(|part| (&*part.name, &*part.value)).collect();
    assert_eq!(input, [("buf", "{7f 01} (2 bytes)"), ("len", "2")]);
}

#[test]
fn an_id_survives_edits_elsewhere_and_a_move() {
    let id = |text: &str| explore_text(text, ["f"])[0].only().id.clone();
    let first = id("int f(unsigned i) {\n int t[4] = {0};\n return t[i];\n}\n");
    let edited = "int g(void) { return 1; }\r\n\r\nint f(unsigned i) {\r\n int t[4] = {0};\r\n t[0] = g();\r\n\treturn t[ i ];\r\n}";
    assert_eq!(id(edited), first);
    let changed = "int f(unsigned i) {\n int t[4] = {0};\n return t[i + 1];\n}\n";
    assert_ne!(id(changed), first);
}

#[test]
fn merging_keeps_the_most_confident_way_to_a_fault_in_any_order() {
    let text = "static int get(unsigned i) { int t[4] = {0}; return t[i]; }\nint api(unsigned i) { return get(i); }\n";
    let [inner, outer] = explore_text(text, ["get", "api"]).map(|explored| explored.report);
    for order in [[&inner, &outer], [&outer, &inner]] {
        let mut merged = Report::default();
        for report in order {
            merged.merge(report.clone());
        }
        let [finding] = &merged.findings[..] else {
            panic!("{merged:#?}")
        };
        assert_eq!((&*finding.entry, finding.confidence), ("api", High));
        assert_eq!(finding.also[0].entry, "get");
    }
    let mut regraded = inner;
    regraded.findings[0].discharge(InternalFunction);
    assert_eq!(regraded.findings[0].confidence, High);
    regraded.findings[0].assume(RuledOutByCallers, "a caller passes this");
    regraded.retain(Medium);
    assert_eq!((regraded.findings.len(), regraded.hidden), (0, 1));
}
