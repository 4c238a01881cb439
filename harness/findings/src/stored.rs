//! Versioned JSON files: read as people save them, and written whole or not at all.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::ser::Formatter;

use crate::Error;

/// The version of seeds and reports. It grows only when an older reader would misread a file.
pub(crate) const SCHEMA: u32 = 1;

/// Reads a file that is meant to be a `what`, such as "seed".
pub(crate) fn load<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T, Error> {
    let refuse = |why: String| Error::Input(format!("{} {why}", path.display()));
    if is_pickle(path) {
        return Err(refuse(format!(
            "is a Python pickle, as UCSan writes; those are not read. \
             Run the entry with `cargo ucsan run` to get a {what}"
        )));
    }
    let text = ucsan_model::files::read(path).map_err(|error| Error::Input(error.to_string()))?;
    parse(&text, what).map_err(refuse)
}

/// The error continues a sentence that starts with the file's name.
fn parse<T: DeserializeOwned>(text: &str, what: &str) -> Result<T, String> {
    #[derive(Deserialize)]
    struct Header {
        schema: Option<u64>,
    }

    let remedy = "restore it, or run the entry again for a new one";
    let damaged = |cause: serde_json::Error| match cause.is_eof() {
        true => format!("is not a whole {what}: it is cut short; {remedy}"),
        false => format!("is not a valid {what}: {cause}; {remedy}"),
    };
    let plain = ucsan_model::plain_json(text);
    match serde_json::from_str::<Header>(&plain)
        .map_err(damaged)?
        .schema
    {
        None | Some(0) => Err(format!("is not a {what}: it has no `schema` of 1 or more")),
        Some(schema) if schema > SCHEMA.into() => Err(format!(
            "is a {what} of schema {schema}, and this release reads up to {SCHEMA}; \
             update cargo-ucsan"
        )),
        Some(_) => serde_json::from_str(&plain).map_err(damaged),
    }
}

fn is_pickle(path: &Path) -> bool {
    let mut start = [0; 6];
    let read = |mut file: File| file.read_exact(&mut start);
    // Reading ahead in a pipe would lose the bytes.
    path.is_file()
        && File::open(path).and_then(read).is_ok()
        && (matches!(start, [0x80, 2..=5, ..]) || &start == b"ccopy_")
}

pub(crate) fn save(path: &Path, value: &impl Serialize, depth: usize) -> Result<(), Error> {
    to_json(value, depth)
        .and_then(|text| ucsan_model::files::write_atomic(path, text.as_bytes()))
        .map_err(Error::writing(path))
}

/// Indents the outer `depth` levels, and keeps what is nested deeper on one line.
pub(crate) fn to_json(value: &impl Serialize, depth: usize) -> io::Result<String> {
    let layout = Layout {
        limit: depth,
        depth: 0,
        filled: false,
    };
    let mut text = Vec::new();
    value.serialize(&mut serde_json::Serializer::with_formatter(
        &mut text, layout,
    ))?;
    text.push(b'\n');
    String::from_utf8(text).map_err(io::Error::other)
}

struct Layout {
    limit: usize,
    depth: usize,
    /// Whether the innermost open array or object has a member.
    filled: bool,
}

impl Layout {
    fn open<W: ?Sized + Write>(&mut self, to: &mut W, bracket: &[u8]) -> io::Result<()> {
        (self.depth, self.filled) = (self.depth + 1, false);
        to.write_all(bracket)
    }

    fn member<W: ?Sized + Write>(&mut self, to: &mut W, first: bool) -> io::Result<()> {
        self.filled = true;
        match (self.depth <= self.limit, first) {
            (true, true) => write!(to, "\n{:1$}", "", 2 * self.depth),
            (true, false) => write!(to, ",\n{:1$}", "", 2 * self.depth),
            (false, true) => Ok(()),
            (false, false) => to.write_all(b", "),
        }
    }

    fn close<W: ?Sized + Write>(&mut self, to: &mut W, bracket: &[u8]) -> io::Result<()> {
        if self.filled && self.depth <= self.limit {
            write!(to, "\n{:1$}", "", 2 * (self.depth - 1))?;
        }
        (self.depth, self.filled) = (self.depth - 1, true);
        to.write_all(bracket)
    }
}

impl Formatter for Layout {
    fn begin_array<W: ?Sized + Write>(&mut self, to: &mut W) -> io::Result<()> {
        self.open(to, b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, to: &mut W, first: bool) -> io::Result<()> {
        self.member(to, first)
    }

    fn end_array<W: ?Sized + Write>(&mut self, to: &mut W) -> io::Result<()> {
        self.close(to, b"]")
    }

    fn begin_object<W: ?Sized + Write>(&mut self, to: &mut W) -> io::Result<()> {
        self.open(to, b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, to: &mut W, first: bool) -> io::Result<()> {
        self.member(to, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, to: &mut W) -> io::Result<()> {
        to.write_all(b": ")
    }

    fn end_object<W: ?Sized + Write>(&mut self, to: &mut W) -> io::Result<()> {
        self.close(to, b"}")
    }
}
