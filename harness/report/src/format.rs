//! The output formats.

use strum::{EnumString, VariantNames};
use ucsan_model::Report;
use ucsan_model::stored::to_json_document;

use crate::text::{self, Style};
use crate::{html, junit, sarif};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", parse_err_ty = String, parse_err_fn = unknown_format)]
#[non_exhaustive]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
    Html,
}

fn unknown_format(_: &str) -> String {
    let (last, others) = Format::VARIANTS.split_last().expect("there are formats");
    format!("the formats are {} and {last}", others.join(", "))
}

/// The whole document. HTML also reads the source files, to show coverage on them.
pub fn render(report: &Report, format: Format, style: Style) -> String {
    match format {
        Format::Text => text::report(report, style),
        Format::Json => to_json_document(report),
        Format::Sarif => to_json_document(&sarif::log(report)),
        Format::Junit => junit::document(report),
        Format::Html => html::page(report),
    }
}
