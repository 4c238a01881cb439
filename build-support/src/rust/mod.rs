//! From a Rust crate to one module of bitcode in which each of its functions has a driver.
//!
//! rustdoc lists the crate's items, and `ucsan_drivers` plans a call of each function. `compile` lets
//! rustc strike out what does not fit, and `link` joins the result with what it reaches of the
//! libraries.

mod compile;
mod krate;
mod link;
mod sanitized;
mod toolchain;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use ucsan_drivers::rust::{
    Api, Draft, Examples, Harmless, Plan, RustEntries, UnsafeCode, copy_as_public,
    has_panic_handler,
};
use ucsan_model::driver::Driver;
use ucsan_model::{Position, Unit, demangle};
use ucsan_pass::Options;

use self::compile::{CODES, Goal, Refusal};
pub(crate) use self::krate::{Crate, FLAGS};
pub use self::sanitized::SanitizedCrate;
use self::toolchain::Toolchain;
pub(crate) use self::toolchain::{Substitute, usable_rustc, version};
use crate::error::{Error, InternalError};
use crate::files::{read, real};
use crate::{depfile, isolate};

/// The editions that a lone file is tried with.
const EDITIONS: [&str; 2] = ["2021", "2024"];

pub(crate) struct Linked {
    pub bitcode: Vec<u8>,
    pub driver: Driver,
    /// The files that it was made from.
    pub read: Vec<PathBuf>,
}

pub(crate) fn build(
    subject: &Crate,
    wanted: &RustEntries,
    options: &Options,
    scratch: &Path,
) -> Result<Linked, Error> {
    let tools = &Toolchain::find(&subject.rustc, &subject.folder)?;
    let folder = tempfile::tempdir_in(scratch).map_err(Error::writing(scratch))?;
    let folder = real(folder.path());
    let subject = &compile_in_any_edition(subject, tools, &folder)?;
    let rule = read(&folder.join("subject.d"))?;
    let files =
        depfile::prerequisites(rule.split(|&byte| byte == b'\n').next().unwrap_or_default());
    let mut files: Vec<_> = files.iter().map(|file| subject.folder.join(file)).collect();
    files.retain(|file| file.is_file());

    let api = subject.document(tools, &files, &folder)?;
    let mut instances = Vec::new();
    if api.has_generic_functions() {
        let bitcode = read(&folder.join("subject.bc"))?;
        instances = isolate::in_child(|| ucsan_pass::rust::instances(&bitcode, options))
            .map_err(|cause| InternalError::LinkCrate(subject.name.clone(), cause))?;
    }
    let mut examples = Examples::default();
    if *wanted != RustEntries::Unsound || !api.macros.is_empty() {
        examples = Examples::of(&subject.name, &files, subject.package());
    }
    let mut harmless = Harmless::default();
    if !wanted.names_functions() {
        harmless = link::harmless(subject, options, &folder)?;
    }
    let instances = instances.into_iter().collect();
    let mut plan = Plan::new(&api, &instances, &harmless, &examples, wanted);
    let attempt = |draft: &Draft, goal| {
        compile::attempt(subject, tools, draft, &api.dependencies, &folder, goal)
    };
    while plan.has_examples() {
        match attempt(&plan.draft_examples(&CODES), Goal::Check) {
            Ok(refusals) if refusals.is_empty() => break,
            Ok(refusals) => refuse(&mut plan, refusals),
            Err(Error::Internal(InternalError::Driver { .. })) => _ = plan.simplify(),
            Err(error) => return Err(error),
        }
    }
    let mut is_open = plan.calls_private() || files.iter().any(|file| has_panic_handler(file));
    if is_open {
        open(subject, tools, &api, &files, &folder)?;
    }
    // Each round opens the crate, which happens once, or strikes out some nodes.
    let mut driver = loop {
        let draft = plan.draft(&subject.name, &CODES);
        if plan.refuse_malformed(&draft) {
            continue;
        }
        tracing::debug!(nodes = draft.driver.nodes.len(), "compiling the driver");
        let refusals = match attempt(&draft, Goal::Bitcode) {
            Ok(refusals) if refusals.is_empty() => break draft.driver,
            Err(error @ Error::Internal(InternalError::Driver { .. })) if plan.simplify() => {
                tracing::debug!(%error, "rustc refused the driver, and named no part of it");
                continue;
            }
            refusals => refusals?,
        };
        if !is_open && refusals.iter().any(|own| own.is_private) {
            is_open = true;
            open(subject, tools, &api, &files, &folder)?;
            continue;
        }
        plan.note_tried(&draft);
        refuse(&mut plan, refusals);
        // Whatever this check misses, the next round finds.
        if let Some(draft) = plan.draft_alternatives(&CODES) {
            let mut refusals = match attempt(&draft, Goal::Check) {
                Err(Error::Internal(InternalError::Driver { .. })) => Vec::new(),
                refusals => refusals?,
            };
            refusals.retain(|own| is_open || !own.is_private);
            plan.note_tried(&draft);
            refuse(&mut plan, refusals);
        }
    };
    let code = UnsafeCode::of(&files, &subject.features());
    driver.unsafe_blocks = code.blocks;
    driver.unsafe_features = code.features;
    let all = wanted.names_functions();
    let bitcode = link::program(subject, tools, &mut driver, all, options, &folder)?;
    tracing::debug!(bytes = bitcode.len(), "linked the driver");
    files.extend(subject.dependencies.iter().cloned().chain(examples.files));
    Ok(Linked {
        bitcode,
        driver,
        read: files,
    })
}

fn refuse(plan: &mut Plan, nodes: Vec<Refusal>) {
    tracing::debug!(count = nodes.len(), "rustc refused parts of the driver");
    for own in nodes {
        tracing::trace!(own.node, own.reason, "refused");
        plan.refuse(own.node, own.reason, own.is_borrowing);
    }
}

/// Returns the crate with the edition in which it compiled.
fn compile_in_any_edition(
    subject: &Crate,
    tools: &Toolchain,
    folder: &Path,
) -> Result<Crate, Error> {
    let compile = |edition: &str| {
        let mut subject = subject.clone();
        subject.edition = Some(edition.to_owned());
        subject.compile(tools, &subject.root, None, folder)?;
        Ok(subject)
    };
    match &subject.edition {
        Some(edition) => compile(edition),
        None => compile(EDITIONS[0]).or_else(|error| compile(EDITIONS[1]).or(Err(error))),
    }
}

/// Puts a copy in which everything is public in the place of the compiled crate. If the copy does
/// not compile, the original stays, and the calls of its private functions are refused.
fn open(
    subject: &Crate,
    tools: &Toolchain,
    api: &Api,
    files: &[PathBuf],
    folder: &Path,
) -> Result<(), Error> {
    let copy = folder.join("opened");
    let root = copy_as_public(&subject.root, files, api, &copy).map_err(Error::writing(&copy))?;
    let out = folder.join("opened-output");
    fs::create_dir_all(&out).map_err(Error::writing(&out))?;
    if subject.compile(tools, &root, Some(&copy), &out).is_ok() {
        for name in ["subject.bc", "libsubject.rmeta"] {
            fs::rename(out.join(name), folder.join(name)).map_err(Error::writing(folder))?;
        }
    }
    Ok(())
}

/// Gives an instrumented unit its driver. Each entry takes the place of the function that it calls.
pub(crate) fn describe(unit: &mut Unit, subject: &Crate, driver: Driver) {
    unit.source = subject.root.to_string_lossy().into_owned();
    let by_name = HashMap::<_, _>::from_iter(driver.functions.iter().map(|own| (&own.name, own)));
    for function in &mut unit.functions {
        if let Some((own, body)) = by_name.get(&function.symbol).zip(function.body.as_mut()) {
            let file = unit.strings.len() as u32;
            unit.strings.extend([own.file.clone(), own.name.clone()]);
            body.position = Some(Position {
                file,
                function: file + 1,
                line: own.line,
                column: 0,
            });
        }
    }
    unit.language = ucsan_model::Language::Rust;
    unit.driver = Some(driver);
}

/// Whether a unit calls a function that C might define.
pub(crate) fn calls_foreign(unit: &Unit) -> bool {
    let mut declared = unit.functions.iter().filter(|own| own.body.is_none());
    declared.any(|own| {
        let prefixes = [
            "__ucsan", "__model", "__gcc", "_Unwind", "llvm.", "memcmp", "bcmp",
        ];
        !prefixes.iter().any(|prefix| own.symbol.starts_with(prefix))
            && demangle(&own.symbol) == own.symbol
    })
}
