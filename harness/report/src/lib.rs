//! Shows a [`ucsan_model::Report`] in each output format. It needs the model alone.
//!
//! A new format is a file of its own, a variant of [`Format`] and an arm in [`render`].

mod format;
mod html;
mod junit;
mod rules;
mod sarif;
mod text;
mod wording;

pub use format::{Format, render};
pub use text::{Style, finding as render_finding};
pub use wording::replay_command;
