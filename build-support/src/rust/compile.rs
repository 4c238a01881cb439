//! Compiles the driver, leaving out whatever the compiler refuses.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde_json::Value;
use ucsan_drivers::rust::DOUBLES;
use ucsan_model::driver::{DRIVER_FOLDER, Driver, Function, PANIC_CODE};
use ucsan_runtime::abi::Code;

use super::Crate;
use super::graph::Graph;
use super::krate::{FLAGS, joined};
use super::toolchain::{self, Toolchain};
use crate::Error;

const MODULES: [(&str, &str); 4] = [
    ("doubles.rs", DOUBLES),
    ("input.rs", include_str!("driver/input.rs")),
    ("system.rs", include_str!("driver/system.rs")),
    ("watch.rs", include_str!("driver/watch.rs")),
];

/// All on the first line, so that node `i` is on line `i + 2`.
const HEADER: &str = "#![feature(specialization)] #![no_main] \
    mod doubles; mod input; mod system; mod watch; use doubles::*; use watch::Watched;";

/// The errors that opening the crate may mend.
const PRIVACY: [&str; 5] = ["E0423", "E0451", "E0603", "E0616", "E0624"];

pub(super) struct Attempt {
    pub driver: Driver,
    /// Of the graph's nodes, each with the reason. The driver compiled if there are none.
    pub refused: Vec<(usize, String)>,
    /// Whether something was refused for being private.
    pub needs_opening: bool,
}

/// Tries to write `driver.bc` into `folder`, where the subject's metadata is.
pub(super) fn attempt(
    (subject, tools): (&Crate, &Toolchain),
    graph: &Graph,
    functions: &[Function],
    folder: &Path,
) -> Result<Attempt, Error> {
    let (mut selection, mut functions) = (graph.selection(), functions.to_vec());
    let mut entries = String::new();
    for (index, function) in functions.iter_mut().enumerate() {
        function.call = function.call.clone().and_then(|call| selection.add(call));
        if let (name, Ok(call)) = (&function.name, &function.call) {
            let _ = writeln!(
                entries,
                "#[export_name = {name:?}] fn e{index}() {{ system::run(n{call}) }}"
            );
        }
    }
    let source = format!(
        "{HEADER}\n{}{entries}const PANIC_CODE: i32 = {PANIC_CODE};\n\
         const INVALID_VALUE: u8 = {};\nconst MISALIGNED: u8 = {};\n",
        selection.source(),
        Code::InvalidValue as u8,
        Code::Misaligned as u8,
    );
    for (name, text) in MODULES.into_iter().chain([("driver.rs", source.as_str())]) {
        let path = folder.join(name);
        fs::write(&path, text).map_err(Error::writing(&path))?;
    }
    let mut args: Vec<OsString> = FLAGS.iter().map(Into::into).collect();
    let fixed = "driver.rs --crate-name=ucsan_driver --crate-type=lib --edition=2021 \
                 --emit=llvm-bc=driver.bc --error-format=json --cap-lints=allow";
    args.extend(fixed.split_whitespace().map(Into::into));
    // As stable rustc names functions, so without the types of one instance.
    args.extend(["-Zunstable-options", "-Csymbol-mangling-version=legacy"].map(Into::into));
    args.push(format!("--extern={}=libsubject.rmeta", subject.name).into());
    args.push(joined(
        "--remap-path-prefix=",
        folder,
        &format!("={DRIVER_FOLDER}"),
    ));
    args.extend(subject.search.iter().map(Into::into));
    let command = duct::cmd(&tools.rustc, args).dir(folder);
    let result = toolchain::run(
        &command.env("RUSTC_BOOTSTRAP", "ucsan_driver"),
        &tools.rustc,
    )?;

    let (mut refused, mut needs_opening, mut unexplained) = (Vec::new(), false, String::new());
    let messages = result
        .as_ref()
        .err()
        .into_iter()
        .flat_map(|output| output.lines());
    for message in messages.filter_map(|line| serde_json::from_str::<Value>(line).ok()) {
        if message["level"] == "warning" {
            continue;
        }
        let text = message["message"].as_str().unwrap_or_default();
        needs_opening |=
            PRIVACY.iter().any(|code| message["code"]["code"] == *code) || text.contains("private");
        let node = line_of(&message).and_then(|line| selection.origins.get(line.checked_sub(2)?));
        refused.extend(node.map(|&node| (node, format!("no call of it compiles: {text}"))));
        unexplained += message["rendered"].as_str().unwrap_or_default();
    }
    if let Err(output) = result
        && refused.is_empty()
    {
        let output = if unexplained.is_empty() {
            output
        } else {
            unexplained
        };
        return Err(Error::Internal(format!(
            "the driver for {} does not compile\n{output}",
            subject.name
        )));
    }
    let nodes = selection.nodes;
    Ok(Attempt {
        driver: Driver {
            name: super::api::identifier(&subject.name),
            functions,
            nodes,
        },
        refused,
        needs_opening,
    })
}

/// The line of the driver that a diagnostic blames.
fn line_of(message: &Value) -> Option<usize> {
    let spans = message["spans"].as_array()?.iter();
    let mut own = spans.filter(|span| {
        let name = span["file_name"].as_str().unwrap_or_default();
        name.trim_start_matches(DRIVER_FOLDER)
            .trim_start_matches('/')
            == "driver.rs"
    });
    let primary = own.clone().find(|span| span["is_primary"] == true);
    match primary.or_else(|| own.next()) {
        Some(span) => span["line_start"].as_u64()?.try_into().ok(),
        None => message["children"].as_array()?.iter().find_map(line_of),
    }
}
