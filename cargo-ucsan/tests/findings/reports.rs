//! The output formats.
//! `INSTA_UPDATE=always cargo test -p cargo-ucsan --test findings` refreshes the snapshots.

use crate::common::{explore, explore_with, out, written};
use quick_xml::events::Event;
use serde_json::{Value, json};
use ucsan_findings::{Entry, Format, Report, Style};

/// Without what differs from one machine to the next.
fn steady(mut report: Report) -> Report {
    for finding in &mut report.findings {
        finding.seed = finding.seed.strip_prefix(out()).unwrap().into();
    }
    for entry in &mut report.entries {
        (entry.runs, entry.paths, entry.seconds) = (3, 2, 0.5);
    }
    report
}

#[test]
fn text() {
    let mut report = Report::default();
    let entries = [
        "lookup",
        "walk",
        "stale",
        "scoped",
        "copy_name",
        "next_field",
        "decode",
        "from_stub",
        "unset",
        "divide",
        "calls_internal",
    ];
    for entry in entries {
        report.merge(steady(explore("faults.c", entry).report));
    }
    let unsupported = Entry::unsupported("jump", "it is written in assembly");
    report.entries.push(unsupported);
    insta::assert_snapshot!(report.render(Format::Text, Style::default()));
}

#[test]
fn seed_reports() {
    for (name, file, entry) in [
        ("c_seed", "shapes.c", "draw"),
        ("cpp_seed", "classes.cpp", "pick"),
    ] {
        let explored = explore(file, entry);
        let seed = explored.seed();
        let description = seed.bind(explored.manager.program()).unwrap().describe();
        insta::assert_snapshot!(name, description.to_string());
        let json: Value = serde_json::from_str(&description.to_json()).unwrap();
        assert!(json["types"][0]["fields"][1]["offset"].as_u64() > Some(0));
        assert_eq!(json["references"][0]["from"], 0);
    }
}

#[test]
fn json_has_the_fields_that_scripts_rely_on_and_reads_back() {
    let report = explore("faults.c", "lookup").report;
    let text = report.render(Format::Json, Style::default());
    let json: Value = serde_json::from_str(&text).unwrap();
    let (entry, finding) = (&json["entries"][0], &json["findings"][0]);
    assert_eq!(json["schema"], 1);
    assert_eq!(entry["verdict"], "bugs");
    assert!(entry["exits"]["152"].is_u64() && entry["coverage"]["covered"] == 4);
    let expected = json!({
        "kind": "out-of-bounds", "code": 152, "entry": "lookup", "function": "lookup",
        "file": "tests/programs/faults.c", "line": 20, "confidence": "high",
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&finding[name], value, "{name}");
    }
    assert_eq!(serde_json::from_str::<Report>(&text).unwrap(), report);
}

#[test]
fn a_report_of_the_first_schema_opens() {
    let report = Report::load("tests/fixtures/report-1.json".as_ref()).unwrap();
    assert_eq!(report.findings[0].kind, "out-of-bounds");
    assert_eq!(report.findings[0].place.line, 25);
    let text = report.render(Format::Text, Style::default());
    assert!(text.contains("s->colour = BLUE"));
}

#[test]
fn a_stored_use_after_scope_keeps_its_labels() {
    let text = std::fs::read_to_string("tests/fixtures/report-1.json").unwrap();
    let mut stored: Value = serde_json::from_str(&text).unwrap();
    let finding = &mut stored["findings"][0];
    finding["message"] = "use after scope: read of 4 bytes".into();
    finding["freed"] = finding["stack"][0].clone();
    let report: Report = serde_json::from_value(stored).unwrap();
    let text = report.render(Format::Text, Style::default());
    assert!(text.contains("its scope ends here"), "{text}");
}

#[test]
fn names_and_source_stay_text() {
    let line = "int f(unsigned i) { int t[4] = {0}; return t[i]; } // </pre><script>]]> & \x1b[2J {0} \u{202e}";
    let (_folder, recipe) = written(&[("<b> $(x) 'é' #1.c", line)]);
    let report = explore_with(recipe, "f", |_| {}).report;
    let render = |format| report.render(format, Style::default());
    for format in [Format::Text, Format::Junit, Format::Html] {
        assert!(!render(format).contains(['\x1b', '\u{202e}']), "{format:?}");
    }
    let html = render(Format::Html);
    assert!(
        html.contains("&#60;script&#62;") && !html.contains("<script") && !html.contains("<b>")
    );

    let junit = render(Format::Junit);
    let (mut reader, mut elements) = (quick_xml::Reader::from_str(&junit), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(element) => elements.push(format!("{:?}", element.name())),
            Event::Eof => break,
            _ => {}
        }
    }
    assert_eq!(elements.len(), 5, "{elements:?}");
    assert!(junit.contains(r#"tests="1" skipped="0" failures="1""#));

    let sarif: Value = serde_json::from_str(&render(Format::Sarif)).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    let uri = &result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
    let uri = uri.as_str().unwrap();
    assert!(uri.ends_with("/%3Cb%3E%20%24%28x%29%20%27%C3%A9%27%20%231.c"));
    let rule = &sarif["runs"][0]["tool"]["driver"]["rules"][0];
    assert_eq!(result["ruleId"], rule["id"]);
    let fingerprints = &result["partialFingerprints"];
    assert_eq!(fingerprints["ucsanId/v1"], *report.findings[0].id);
}
