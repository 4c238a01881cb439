//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use ucsan_model::{Confidence, Finding, Place, Report};

use crate::wording::{self, Section};

/// The bytes of a path that a URI must escape.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<usize>,
    physical_location: Value,
    logical_locations: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
}

pub(crate) fn log(report: &Report) -> Value {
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
        "mismatched-free" => (
            Some(762),
            "A block is released by another allocator than the one that made it.",
        ),
        "overlapping-copy" => (
            Some(475),
            "The source and the destination of a copy overlap.",
        ),
        "missing-argument" => (
            Some(685),
            "A variadic argument is read that the call did not pass.",
        ),
        "dangling-result" => (
            Some(825),
            "A function returns a pointer to an object whose lifetime has ended.",
        ),
        "float-cast-overflow" => (
            Some(681),
            "A float is converted to an integer type that cannot hold it.",
        ),
        "bad-cast" => (Some(843), "An object is cast to a class that it is not of."),
        "misaligned" => (None, "An address is not aligned as its access requires."),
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
    for (section, items) in wording::sections(finding) {
        // The stack has a field of its own.
        if section != Section::Stack {
            lines.push(format!("{section}: {}", items.join("; ")));
        }
    }
    lines.push(format!("replay: {}", wording::replay_command(finding)));
    let related = wording::related(finding).enumerate();
    let related = related.map(|(id, (place, label))| Location {
        id: Some(id),
        ..location(place, Some(label))
    });
    let step = |place, label| json!({ "location": location(place, label) });
    let causes = finding.causes.iter();
    let steps = causes.map(|cause| step(&cause.place, cause.condition.as_deref()));
    let steps = steps.chain([step(&finding.place, Some(&finding.message))]);
    let frames = finding.stack.iter().map(|place| step(place, None));
    json!({
        "ruleId": finding.kind,
        "level": match finding.confidence {
            Confidence::High => "error",
            Confidence::Medium => "warning",
            Confidence::Low => "note",
        },
        "message": message(&lines.join("\n")),
        "locations": [location(&finding.place, None)],
        "relatedLocations": related.collect::<Vec<_>>(),
        "codeFlows": [{ "threadFlows": [{ "locations": steps.collect::<Value>() }] }],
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
fn message(text: &str) -> Message {
    let text = text
        .replace('{', "{{")
        .replace('}', "}}")
        .replace("](", "] (");
    Message { text }
}

fn location(place: &Place, label: Option<&str>) -> Location {
    let scheme = if place.file.starts_with('/') {
        "file://"
    } else {
        ""
    };
    let uri = format!("{scheme}{}", utf8_percent_encode(&place.file, RESERVED));
    let mut physical_location = json!({ "artifactLocation": { "uri": uri } });
    if place.line > 0 {
        physical_location["region"] =
            json!({ "startLine": place.line, "startColumn": place.column.max(1) });
    }
    Location {
        id: None,
        physical_location,
        logical_locations: json!([{ "fullyQualifiedName": place.function, "kind": "function" }]),
        message: label.map(message),
    }
}
