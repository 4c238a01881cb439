//! XML as a small tree whose elements know their line.

use quick_xml::escape::resolve_predefined_entity;
use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

/// A configuration has three levels and a few dozen elements.
const DEPTH_LIMIT: usize = 32;
const SIZE_LIMIT: usize = 1 << 20;

/// What is wrong, and on which line.
pub(super) struct Fault(pub(super) usize, pub(super) String);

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
}

/// Returns the root element.
pub(super) fn parse(text: &str) -> Result<Element, Fault> {
    if text.len() > SIZE_LIMIT {
        return Err(Fault(
            1,
            "a configuration may have at most 1 MiB; is this the right file?".into(),
        ));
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
    let mut roots = current.children.into_iter();
    match (roots.next(), roots.next()) {
        (Some(root), None) => Ok(root),
        (_, Some(second)) => {
            Err(second
                .fault("follows the end of the configuration; keep one <sanitizer> in each file"))
        }
        (None, None) => Err(Fault(
            1,
            "there is no XML here; a configuration starts with <sanitizer>".into(),
        )),
    }
}

fn open(start: &BytesStart, line: usize) -> Result<Element, Fault> {
    let mut element = Element {
        tag: start.name().as_ref().to_owned(),
        line,
        ..Element::default()
    };
    let malformed = |error: String| {
        element.fault(format!(
            "has a malformed attribute: {error}; write name=\"VALUE\""
        ))
    };
    if let Some(name) = start
        .try_get_attribute("name")
        .map_err(|e| malformed(e.to_string()))?
    {
        let value = name.normalized_value(XmlVersion::Implicit1_0);
        element.name = Some(
            value
                .map_err(|e| malformed(e.to_string()))?
                .trim()
                .to_owned(),
        );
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
