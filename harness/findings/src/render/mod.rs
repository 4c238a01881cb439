//! A report in each output format.

mod graph;
mod html;
mod junit;
mod sarif;
pub(crate) mod text;

use std::str::FromStr;

use crate::{Finding, Report, stored};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
    Html,
}

/// How text looks. The other formats ignore it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// Use ANSI colours.
    pub colour: bool,
    /// Shorten no list.
    pub verbose: bool,
}

impl FromStr for Format {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(match text {
            "text" => Self::Text,
            "json" => Self::Json,
            "sarif" => Self::Sarif,
            "junit" => Self::Junit,
            "html" => Self::Html,
            _ => return Err("the formats are text, json, sarif, junit and html".into()),
        })
    }
}

impl Report {
    /// The whole document. HTML also reads the source files, to show coverage on them.
    pub fn render(&self, format: Format, style: Style) -> String {
        match format {
            Format::Text => text::report(self, style),
            Format::Json => json(self, 4),
            Format::Sarif => json(&sarif::log(self), 7),
            Format::Junit => junit::document(self),
            Format::Html => html::page(self),
        }
    }
}

impl Finding {
    /// As it stands in a text report.
    pub fn render(&self, style: Style) -> String {
        text::finding(self, style)
    }

    /// The shell command that runs the finding's seed.
    pub fn replay_command(&self) -> String {
        format!(
            "cargo ucsan replay {}",
            quoted(&self.seed.to_string_lossy())
        )
    }
}

/// Only a path that is not UTF-8 can fail, and then the document is that error.
pub(crate) fn json(value: &impl serde::Serialize, depth: usize) -> String {
    stored::to_json(value, depth)
        .unwrap_or_else(|error| format!("{}\n", serde_json::json!({ "error": error.to_string() })))
}

/// One word for a POSIX shell.
pub(crate) fn quoted(word: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-+=,./:@%".contains(c);
    match !word.is_empty() && word.chars().all(plain) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// Text that cannot steer a terminal, reorder what is around it, or be refused by an XML parser.
pub(crate) fn printable(text: &str) -> String {
    let replace = |c: char| match c {
        '\t' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    text.chars().map(replace).collect()
}
