use std::collections::HashSet;

use ucsan_mset::{Program, Suite, generate};

fn sizes(suite: Suite) -> Vec<(&'static str, usize)> {
    let cases = generate::suite(suite);
    let groups = cases.chunk_by(|a, b| a.bug() == b.bug());
    groups
        .map(|group| (group[0].bug().name(), group.len()))
        .collect()
}

#[test]
fn the_suites_keep_their_sizes() {
    assert_eq!(
        sizes(Suite::Core),
        [
            ("linear_ooba", 90),
            ("non_linear_ooba", 72),
            ("type_confusion_ooba", 30),
            ("use_after_star", 16),
            ("double_free", 4),
            ("misuse_of_free", 20)
        ]
    );
    assert_eq!(
        sizes(Suite::Extended),
        [
            ("libc_function", 72),
            ("object_size", 144),
            ("bad_free", 6),
            ("object_kind", 11),
            ("bad_operation", 9)
        ]
    );
}

#[test]
fn every_variant_differs_and_marks_its_bug() {
    let mut names = HashSet::new();
    for case in Suite::ALL.into_iter().flat_map(generate::suite) {
        for Program { name, .. } in case.programs() {
            assert!(names.insert(name.clone()), "{name} is used twice");
        }
        assert!(!case.validations.is_empty(), "{}", case.name);
        assert!(!case.variants.is_empty(), "{}", case.name);
        let mut bodies = HashSet::new();
        for Program { name, source, .. } in &case.variants {
            let (comment, body) = source.split_once("*/").unwrap();
            assert!(comment.contains("The bug: "), "{name}");
            assert!(body.contains("/* The bug. */"), "{name}");
            assert!(bodies.insert(body), "{name} repeats another variant");
        }
        for Program { name, source, .. } in &case.validations {
            assert!(!source.contains("The bug"), "{name}");
        }
    }
}
