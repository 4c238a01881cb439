//! What clap suggests for a flag that it does not know.

use clap::error::{ContextKind, ErrorKind};

/// Takes out a suggestion of `--no-confine`, which looks like `--no-confirm` and does something else
/// entirely. The usage line repeats the suggestion.
pub fn without_unsafe_tip(mut error: clap::Error) -> clap::Error {
    if error.kind() != ErrorKind::UnknownArgument {
        return error;
    }
    for kind in [
        ContextKind::SuggestedArg,
        ContextKind::Suggested,
        ContextKind::Usage,
    ] {
        let text = error.get(kind).map(ToString::to_string);
        if text.is_some_and(|text| text.contains("--no-confine")) {
            error.remove(kind);
        }
    }
    error
}
