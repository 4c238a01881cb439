//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Serialize;
use serde_json::{Value, json};
use ucsan_model::{Confidence, Finding, Place, Report, Skipped, Verdict};

use crate::rules::rule;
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

/// The name of the folder that relative URIs start from.
const ROOT: &str = "%SRCROOT%";

/// Names files from the root of the repository, as code scanning resolves them.
struct Paths {
    /// The working folder, which a report's paths start from.
    folder: PathBuf,
    root: PathBuf,
}

impl Paths {
    fn here() -> Self {
        let folder = std::env::current_dir().unwrap_or_default();
        let repository = folder.ancestors().find(|own| own.join(".git").exists());
        let root = repository.unwrap_or(&folder).to_owned();
        Self { folder, root }
    }

    fn artifact(&self, file: &str) -> Value {
        let path = self.folder.join(file);
        match path.strip_prefix(&self.root) {
            Ok(below) if self.root.parent().is_some() => {
                json!({ "uri": encoded(below), "uriBaseId": ROOT })
            }
            _ => json!({ "uri": format!("file://{}", encoded(&path)) }),
        }
    }
}

fn encoded(path: &Path) -> String {
    percent_encode(path.as_os_str().as_encoded_bytes(), RESERVED).to_string()
}

pub(crate) fn log(report: &Report) -> Value {
    let paths = Paths::here();
    let kinds: BTreeSet<&str> = report.findings.iter().map(|f| &*f.kind).collect();
    let notification = |level: &str, name: &str, text: String| json!({ "level": level, "message": message(&format!("{name}: {text}")) });
    let failures = report.failures();
    let errors = (failures.iter())
        .map(|Skipped { name, reason }| notification("error", name, reason.clone()));
    let explored = (report.entries.iter()).filter(|own| own.verdict != Verdict::Unsupported);
    let gaps = explored.flat_map(|entry| {
        (entry.gaps.iter()).map(|gap| notification("note", &entry.entry, gap.to_string()))
    });
    let results = report.findings.iter().map(|own| result(own, &paths));
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "cargo-ucsan",
                "version": env!("CARGO_PKG_VERSION"),
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": kinds.into_iter().map(rule).collect::<Value>(),
            } },
            "originalUriBaseIds": {
                ROOT: { "uri": format!("file://{}", encoded(&paths.root.join(""))) },
            },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": failures.is_empty(),
                "toolExecutionNotifications": errors.chain(gaps).collect::<Value>(),
            }],
            "results": results.collect::<Value>(),
        }],
    })
}

fn result(finding: &Finding, paths: &Paths) -> Value {
    let location = |place, label| location(place, label, paths);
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

fn location(place: &Place, label: Option<&str>, paths: &Paths) -> Location {
    let mut physical_location = json!({ "artifactLocation": paths.artifact(&place.file) });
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
