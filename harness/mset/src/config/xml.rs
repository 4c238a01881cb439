//! XML as a small tree whose elements know their line.

use itertools::Itertools;
use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::error::Fault;

/// A configuration has three levels and a few dozen elements.
const DEPTH_LIMIT: usize = 32;
const SIZE_LIMIT: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Element {
    pub(super) tag: String,
    pub(super) line: usize,
    /// The attribute `name`, the only one that a configuration uses.
    pub(super) name: Option<String>,
    pub(super) text: String,
    pub(super) children: Vec<Element>,
}

impl Element {
    pub(super) fn fault(&self, problem: impl AsRef<str>) -> Fault {
        Fault(self.line, format!("<{}> {}", self.tag, problem.as_ref()))
    }

    pub(super) fn all(&self, tag: &str) -> impl Iterator<Item = &Self> {
        self.children.iter().filter(move |child| child.tag == tag)
    }

    pub(super) fn optional(&self, tag: &str) -> Result<Option<&Self>, Fault> {
        if let Some((Self { line, .. }, second)) = self.all(tag).next_tuple() {
            return Err(second.fault(format!("is on line {line} already; keep one of the two")));
        }
        Ok(self.all(tag).next())
    }

    pub(super) fn required(&self, tag: &str) -> Result<&Self, Fault> {
        let lack = || self.fault(format!("lacks <{tag}>; add <{tag}>...</{tag}> inside it"));
        self.optional(tag)?.ok_or_else(lack)
    }

    pub(super) fn content(&self) -> Result<&str, Fault> {
        match self.text.trim() {
            "" => Err(self.fault("is empty; give it a value")),
            text => Ok(text),
        }
    }

    pub(super) fn number(&self, least: i32, most: i32) -> Result<i32, Fault> {
        let text = self.content()?;
        let value = text.parse().ok().filter(|n| (least..=most).contains(n));
        let problem = format!("holds `{text}`; give a whole number from {least} to {most}");
        value.ok_or_else(|| self.fault(problem))
    }
}

/// Returns the root element.
pub(super) fn parse(text: &str) -> Result<Element, Fault> {
    if text.len() > SIZE_LIMIT {
        let problem = "a configuration may have at most 1 MiB; is this the right file?";
        return Err(Fault(1, problem.into()));
    }
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let line_at = |offset: u64| 1 + breaks.partition_point(|&at| (at as u64) < offset);
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    // People write `a && b` in commands, and MSET lets them.
    reader.config_mut().allow_dangling_amp = true;

    let mut current = Element::default();
    let mut parents = Vec::new();
    loop {
        let line = line_at(reader.buffer_position());
        let event = reader.read_event().map_err(|error| {
            let problem = format!("malformed XML: {error}; match each tag with its end tag, and write a literal < as &lt;");
            Fault(line_at(reader.error_position()), problem)
        })?;
        match event {
            Event::Start(_) if parents.len() == DEPTH_LIMIT => {
                let problem =
                    format!("tags nest deeper than {DEPTH_LIMIT} levels; are end tags missing?");
                return Err(Fault(line, problem));
            }
            Event::Start(start) => {
                parents.push(std::mem::replace(&mut current, open(&start, line)?))
            }
            Event::End(_) => {
                if let Some(parent) = parents.pop() {
                    let child = std::mem::replace(&mut current, parent);
                    current.children.push(child);
                }
            }
            Event::Text(part) => current.text += &part.xml10_content(),
            Event::CData(part) => current.text += &part.xml10_content(),
            Event::GeneralRef(reference) => current.text += &resolve(&reference, line)?,
            Event::Eof => break,
            _ => {}
        }
    }
    if !parents.is_empty() {
        return Err(current.fault(format!("is never closed; add </{}>", current.tag)));
    }
    if let Some(second) = current.children.get(1) {
        let problem = "follows the end of the configuration; keep one <sanitizer> in each file";
        return Err(second.fault(problem));
    }
    let problem = "there is no XML here; a configuration starts with <sanitizer>";
    current.children.pop().ok_or(Fault(1, problem.into()))
}

fn open(start: &BytesStart, line: usize) -> Result<Element, Fault> {
    let mut element = Element {
        tag: start.name().as_ref().to_owned(),
        line,
        ..Element::default()
    };
    let remedy = "write name=\"VALUE\"";
    let malformed = |error| element.fault(format!("has a malformed attribute: {error}; {remedy}"));
    let name = start.try_get_attribute("name");
    if let Some(name) = name.map_err(|error| malformed(error.to_string()))? {
        let value = name.normalized_value(XmlVersion::Implicit1_0);
        let value = value.map_err(|error| malformed(error.to_string()))?;
        element.name = Some(value.trim().to_owned());
    }
    Ok(element)
}

/// Entities that a document defines itself are never expanded, so none can blow up.
fn resolve(reference: &BytesRef, line: usize) -> Result<String, Fault> {
    let name = reference.xml10_content();
    if let Ok(Some(character)) = reference.resolve_char_ref() {
        Ok(character.into())
    } else if let Some(text) = resolve_predefined_entity(&name) {
        Ok(text.into())
    } else if name.contains(char::is_whitespace) {
        // Not an entity at all, but shell: `a && b; c`.
        Ok(format!("&{name};"))
    } else {
        let problem = format!(
            "&{name}; is not one of XML's own entities; write its text in place, and a literal & as &amp;"
        );
        Err(Fault(line, problem))
    }
}
