//! Compiles the driver, leaving out whatever the compiler refuses.

use std::ffi::OsString;
use std::fs;
use std::iter::successors;
use std::path::Path;

use serde_json::Value;
use ucsan_drivers::rust::{CheckCodes, DRIVER_ROOT, Draft};
use ucsan_model::driver::DRIVER_FOLDER;
use ucsan_runtime::abi::Code;

use super::krate::{Crate, FLAGS, joined};
use super::toolchain::{self, Toolchain};
use crate::error::{Error, InternalError, ToolError};

pub(super) const CODES: CheckCodes = CheckCodes {
    invalid_value: Code::InvalidValue as u8,
    misaligned: Code::Misaligned as u8,
};

/// The errors that opening the crate may mend.
const PRIVACY: [&str; 5] = ["E0423", "E0451", "E0603", "E0616", "E0624"];

/// The errors of the borrow checker, but for those that have no code.
const BORROWING: [&str; 10] = [
    "E0499", "E0502", "E0503", "E0505", "E0506", "E0515", "E0521", "E0597", "E0713", "E0716",
];

/// A node of the plan that does not compile.
pub(super) struct Refusal {
    pub node: usize,
    pub reason: String,
    /// Whether only its lifetimes are wrong.
    pub is_borrowing: bool,
    /// Whether opening the crate may mend it.
    pub is_private: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Goal {
    /// Only to learn which nodes compile.
    Check,
    /// To write `driver.bc`.
    Bitcode,
}

/// Compiles a draft in `folder`, where the subject's metadata is. The draft may name the
/// `libraries` too. It has compiled if nothing is refused.
pub(super) fn attempt(
    subject: &Crate,
    tools: &Toolchain,
    draft: &Draft,
    libraries: &[String],
    folder: &Path,
    goal: Goal,
) -> Result<Vec<Refusal>, Error> {
    let emit = match goal {
        Goal::Check => "--emit=metadata",
        Goal::Bitcode => "--emit=llvm-bc=driver.bc",
    };
    for (name, text) in draft.files() {
        let path = folder.join(name);
        fs::write(&path, text).map_err(Error::writing(&path))?;
    }
    let mut args: Vec<OsString> = FLAGS.iter().map(Into::into).collect();
    args.extend([DRIVER_ROOT, emit].map(Into::into));
    // The code of a macro keeps its own lines.
    args.push("-Ccollapse-macro-debuginfo=no".into());
    let fixed = "--crate-name=ucsan_driver --crate-type=lib --edition=2021 \
                 --error-format=json --cap-lints=allow";
    args.extend(fixed.split_whitespace().map(Into::into));
    // Functions get the names that stable rustc gives, without the types of one instance.
    args.extend(["-Zunstable-options", "-Csymbol-mangling-version=legacy"].map(Into::into));
    args.push(format!("--extern={}=libsubject.rmeta", subject.name).into());
    for (own, metadata) in libraries.iter().filter_map(|name| subject.library(name)) {
        args.push(joined(&format!("--extern={}=", own.name), metadata, ""));
    }
    let shown = format!("={DRIVER_FOLDER}");
    args.push(joined("--remap-path-prefix=", folder, &shown));
    args.extend(subject.search.iter().map(Into::into));
    let command = duct::cmd(tools.rustc.as_os_str(), args).dir(folder);
    let command = command.env("RUSTC_BOOTSTRAP", "ucsan_driver");
    let Err(output) = toolchain::run(&command, &tools.rustc)? else {
        return Ok(Vec::new());
    };

    // That is how it ends on an interrupt, or when it is killed, so a simpler draft would not help.
    if output.is_empty() {
        return Err(ToolError::RustcEnded(subject.name.clone()).into());
    }
    let mut refused = Vec::new();
    let mut unexplained = String::new();
    let messages = output
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let messages = Vec::from_iter(messages.filter(|own| own["level"] != "warning"));
    for (index, message) in messages.iter().enumerate() {
        let text = message["message"].as_str().unwrap_or_default();
        let is_private =
            PRIVACY.iter().any(|code| message["code"]["code"] == *code) || text.contains("private");
        let rendered = message["rendered"].as_str().unwrap_or_default();
        let nodes = match (line_of(message), failed_constant(rendered)) {
            (Some(line), _) => Vec::from_iter(draft.node_at(line)),
            (None, Some(path)) => nodes_of_constant(draft, path, &messages[index + 1..]),
            (None, None) => Vec::new(),
        };
        refused.extend(nodes.into_iter().map(|node| {
            Refusal {
                node,
                is_private,
                reason: format!("no call of it compiles: {text}"),
                is_borrowing: BORROWING
                    .iter()
                    .any(|code| message["code"]["code"] == *code)
                    || text.contains("lifetime may not live"),
            }
        }));
        unexplained += rendered;
    }
    if !refused.is_empty() {
        return Ok(refused);
    }
    if unexplained.is_empty() {
        unexplained = output;
    }
    Err(Error::Internal(InternalError::Driver {
        name: subject.name.clone(),
        output: unexplained,
    }))
}

/// The path of the constant that a diagnostic says cannot be evaluated, as when it asserts something
/// of a generic parameter. rustc finds that too late to blame a line of the driver.
fn failed_constant(rendered: &str) -> Option<&str> {
    let (_, rest) = rendered.split_once("evaluation of `")?;
    Some(rest.split_once("` failed")?.0)
}

/// The nodes that make rustc evaluate a constant. One of the notes that `follow` its error may point at
/// the call that needs it. Failing that, they are all that name its instance.
fn nodes_of_constant(draft: &Draft, path: &str, follow: &[Value]) -> Vec<usize> {
    let mut notes = follow.iter().take_while(|own| own["level"] == "note");
    let is_of_call = |note: &&Value| {
        (note["message"].as_str()).is_some_and(|text| text.contains("while instantiating"))
    };
    let callers = notes.find(is_of_call).and_then(|note| {
        if let Some(line) = line_of(note) {
            return Some(vec![draft.node_at(line)?]);
        }
        let span = &note["spans"][0];
        let line = span["line_start"].as_u64()?.try_into().ok()?;
        let callers = draft.nodes_calling(span["file_name"].as_str()?, line);
        // The function's other instances may well compile.
        let mut failing = draft.nodes_with_arguments_of(path);
        failing.retain(|node| callers.contains(node));
        Some(if failing.is_empty() { callers } else { failing })
    });
    let callers = callers.filter(|nodes| !nodes.is_empty());
    callers.unwrap_or_else(|| draft.nodes_with(path))
}

/// The line of the driver that a diagnostic blames.
fn line_of(message: &Value) -> Option<usize> {
    // Each span, and then the calls of the macros that it is in.
    let calls = |span| successors(Some(span), |own: &&Value| own["expansion"].get("span"));
    let spans = message["spans"].as_array()?.iter().flat_map(calls);
    let mut own = spans.filter(|span| {
        let name = span["file_name"].as_str().unwrap_or_default();
        name.trim_start_matches(DRIVER_FOLDER)
            .trim_start_matches('/')
            == DRIVER_ROOT
    });
    let primary = own.clone().find(|span| span["is_primary"] == true);
    match primary.or_else(|| own.next()) {
        Some(span) => span["line_start"].as_u64()?.try_into().ok(),
        None => message["children"].as_array()?.iter().find_map(line_of),
    }
}
