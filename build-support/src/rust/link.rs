//! Has the pass link a crate with the libraries beneath it, and say what reaches unsafe code.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use serde_bytes::ByteBuf;
use ucsan_drivers::rust::{Harmless, unsafe_lines};
use ucsan_model::driver::{Driver, Fate};
use ucsan_pass::Options;

use super::krate::Crate;
use super::toolchain::Toolchain;
use crate::error::{Error, InternalError};
use crate::files::read;
use crate::isolate;

type Lines = Result<Vec<RangeInclusive<u32>>, Box<dyn std::error::Error>>;

/// The lines of unsafe code in each file that has been asked about.
#[derive(Default)]
struct UnsafeLines(RefCell<BTreeMap<String, Lines>>);

impl UnsafeLines {
    /// None if the file cannot be read.
    fn has(&self, file: &str, line: u32) -> Option<bool> {
        let read = || Ok(unsafe_lines(&fs::read_to_string(file)?)?);
        let mut files = self.0.borrow_mut();
        let ranges = files.entry(file.to_owned()).or_insert_with(read);
        Some(
            ranges
                .as_ref()
                .ok()?
                .iter()
                .any(|range| range.contains(&line)),
        )
    }

    fn first_error(&self) -> Option<String> {
        let error = |(file, ranges): (String, Lines)| {
            Some(format!("cannot read {file}: {}", ranges.err()?))
        };
        self.0.take().into_iter().find_map(error)
    }
}

fn dependencies(subject: &Crate) -> Result<Vec<Vec<u8>>, Error> {
    subject.dependencies.iter().map(|path| read(path)).collect()
}

/// `folder` has the compiled crate.
pub(super) fn harmless(
    subject: &Crate,
    options: &Options,
    folder: &Path,
) -> Result<Harmless, Error> {
    let (own, others) = (read(&folder.join("subject.bc"))?, dependencies(subject)?);
    let lines = UnsafeLines::default();
    let may_be_unsafe = |file: &str, line| lines.has(file, line) != Some(false);
    let found =
        isolate::in_child(|| ucsan_pass::rust::harmless(&own, &others, &may_be_unsafe, options))
            .map_err(|cause| InternalError::LinkCrate(subject.name.clone(), cause))?;
    Ok(found.into_iter().collect())
}

/// The bitcode of the driver in `folder` with all that it needs. Unless `all` are wanted, the
/// entries that reach no unsafe code are left out.
pub(super) fn program(
    subject: &Crate,
    tools: &Toolchain,
    driver: &mut Driver,
    all: bool,
    options: &Options,
    folder: &Path,
) -> Result<Vec<u8>, Error> {
    let called = driver.functions.iter_mut().filter(|own| own.call.is_ok());
    let called: Vec<_> = called.collect();
    let lines = UnsafeLines::default();
    let crates = ucsan_pass::rust::Crates {
        driver: &read(&folder.join("driver.bc"))?,
        subject: &read(&folder.join("subject.bc"))?,
        dependencies: &dependencies(subject)?,
        system: &tools.system_bitcode()?,
        entries: &Vec::from_iter(called.iter().map(|own| (own.name.clone(), all))),
        is_unsafe: &|file, line| lines.has(file, line) == Some(true),
        unsafe_blocks: &driver.unsafe_blocks,
    };
    let (bitcode, fates, unread) = isolate::in_child(|| {
        let (bitcode, fates) = ucsan_pass::rust::link(&crates, options)?;
        Ok((ByteBuf::from(bitcode), fates, lines.first_error()))
    })
    .map_err(|cause| InternalError::LinkCrate(subject.name.clone(), cause))?;
    let mut reason = Harmless::REASON.to_owned();
    if let Some(unread) = unread {
        reason += &format!(" in the files that can be read ({unread}); name it with --filter");
    }
    for (function, fate) in called.into_iter().zip(fates) {
        match fate {
            Fate::Kept => {}
            Fate::Harmless => {
                function.call = Err(reason.clone());
                function.is_wanted = false;
            }
            Fate::NoRoom => function.call = Err(Fate::NO_ROOM.into()),
        }
    }
    Ok(bitcode.into_vec())
}
