//! Renders measurements of the same cases, side by side.

mod html;
mod json;
mod junit;
mod markdown;
mod tables;
mod text;

pub use html::html;
pub(crate) use json::SCHEMA;
pub use json::json;
pub use junit::junit;
pub use markdown::markdown;
pub use text::{Detail, program, text};
