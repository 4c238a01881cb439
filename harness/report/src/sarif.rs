//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde_json::{Value, json};

use super::text;
use ucsan_model::{Confidence, Finding, Place, Report};

pub(super) fn log(report: &Report) -> Value {
    let kinds: BTreeSet<&str> = report.findings.iter().map(|f| &*f.kind).collect();
    let gaps = (report.entries.iter()).flat_map(|entry| {
        let note = |gap| json!({ "level": "note", "message": message(&format!("{}: {gap}", entry.entry)) });
        entry.gaps.iter().map(note)
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "cargo-ucsan",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": kinds.into_iter().map(rule).collect::<Value>(),
            } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": true,
                "toolExecutionNotifications": gaps.collect::<Value>(),
            }],
            "results": report.findings.iter().map(result).collect::<Value>(),
        }],
    })
}

fn rule(kind: &str) -> Value {
    let (weakness, description) = match kind {
        "out-of-bounds" => (
            Some(119),
            "An access lies outside the object that its pointer came from.",
        ),
        "use-after-free" => (
            Some(416),
            "An object is used after it was freed or left its scope.",
        ),
        "use-before-init" => (Some(457), "A value is used before it is initialised."),
        "null-dereference" => (Some(476), "A null pointer is dereferenced."),
        "division-by-zero" => (Some(369), "An integer is divided by zero."),
        "division-overflow" => (Some(190), "The lowest signed integer is divided by -1."),
        "double-free" => (Some(415), "An object is freed twice."),
        "invalid-free" => (
            Some(763),
            "A pointer is freed that the allocator did not return.",
        ),
        "leak" => (Some(401), "An allocation is never freed."),
        "abort" => (Some(617), "The program aborts or an assertion fails."),
        "upcast" => (None, "An access lies before the start of an input object."),
        _ => (None, "The program ends abnormally."),
    };
    let weakness = weakness.map(|number| format!("external/cwe/cwe-{number}"));
    json!({
        "id": kind,
        "shortDescription": { "text": kind.replace('-', " ") },
        "fullDescription": { "text": description },
        "help": { "text": "Run the replay command in the message; add --gdb to stop at the fault." },
        "properties": { "tags": std::iter::once("security".into()).chain(weakness).collect::<Vec<String>>() },
    })
}

fn result(finding: &Finding) -> Value {
    let mut lines = vec![match finding.detail.as_str() {
        "" => finding.headline(),
        detail => format!("{}: {detail}", finding.headline()),
    }];
    let sections = text::sections(finding)
        .into_iter()
        .filter(|(label, ..)| *label != "stack");
    lines.extend(sections.map(|(label, items, _)| format!("{label}: {}", items.join("; "))));
    lines.push(format!("replay: {}", text::replay_command(finding)));
    let related = (0..)
        .zip(text::related(finding))
        .map(|(id, (place, label))| {
            let mut location = location(place, Some(label));
            location["id"] = json!(id);
            location
        });
    let causes = finding
        .causes
        .iter()
        .map(|cause| (&cause.place, cause.condition.as_deref()));
    let steps = causes.chain([(&finding.place, Some(finding.message.as_str()))]);
    let step = |(place, label)| json!({ "location": location(place, label) });
    let frames = finding.stack.iter().map(|place| step((place, None)));
    json!({
        "ruleId": finding.kind,
        "level": match finding.confidence {
            Confidence::High => "error",
            Confidence::Medium => "warning",
            Confidence::Low => "note",
        },
        "message": message(&lines.join("\n")),
        "locations": [location(&finding.place, None)],
        "relatedLocations": related.collect::<Value>(),
        "codeFlows": [{ "threadFlows": [{ "locations": steps.map(step).collect::<Value>() }] }],
        "stacks": [{ "frames": frames.collect::<Value>() }],
        "partialFingerprints": { "ucsanId/v1": finding.id },
        "properties": {
            "confidence": finding.confidence,
            "entry": finding.entry,
            "seed": finding.seed.to_string_lossy(),
        },
    })
}

/// In a SARIF message, braces mark placeholders and `[text](target)` is a link.
fn message(text: &str) -> Value {
    let text = text
        .replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "] (");
    json!({ "text": text })
}

fn location(place: &Place, label: Option<&str>) -> Value {
    let mut location = json!({
        "physicalLocation": { "artifactLocation": { "uri": uri(&place.file) } },
        "logicalLocations": [{ "fullyQualifiedName": place.function, "kind": "function" }],
    });
    if place.line > 0 {
        location["physicalLocation"]["region"] =
            json!({ "startLine": place.line, "startColumn": place.column.max(1) });
    }
    if let Some(label) = label {
        location["message"] = message(label);
    }
    location
}

fn uri(file: &str) -> String {
    let mut uri = String::from(if file.starts_with('/') { "file://" } else { "" });
    for byte in file.bytes() {
        match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            true => uri.push(byte.into()),
            false => _ = write!(uri, "%{byte:02X}"),
        }
    }
    uri
}
