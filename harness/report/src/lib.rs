//! Shows a [`Report`] in each output format. It needs the model alone.

mod format;
mod graph;
mod html;
mod junit;
mod sarif;
mod text;

use ucsan_model::Report;
use ucsan_model::stored::to_json_document;

pub use format::{Format, Style};
pub use text::{finding as render_finding, replay_command};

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
