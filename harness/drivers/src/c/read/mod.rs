//! Reads an [`Api`] from headers, and its calls from sources, with libclang.

mod callers;
mod declarations;
mod literal;
mod macros;
mod types;
mod untyped;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clang::diagnostic::Severity;
use clang::{Clang, EntityKind, Index, TranslationUnit, Unsaved};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::api::Api;
use super::example::Callers;
use super::source::{self, driver};

const QUIET: [&str; 2] = ["-w", "-ferror-limit=0"];

/// The files that declare a library's public functions.
#[derive(Clone, Debug, Default)]
pub struct Headers {
    pub files: Vec<PathBuf>,
    /// Whether the one file is a source file, whose `static` functions are then not public.
    pub is_source: bool,
}

#[derive(Clone, Debug, thiserror::Error, Serialize, Deserialize)]
pub enum ReadError {
    #[error("libclang failed: {0}; install it, or name its folder in LIBCLANG_PATH")]
    Libclang(String),
}

/// `flags` are clang's. Only one thread of a process may call this at a time.
pub fn read(headers: &Headers, flags: &[String], cpp: bool) -> Result<Api, ReadError> {
    let clang = Clang::new().map_err(ReadError::Libclang)?;
    let index = Index::new(&clang, false, false);
    let language = if cpp { "-xc++" } else { "-xc" };
    let own = [language, QUIET[0], QUIET[1]].map(String::from);
    let parser = Parser {
        index: &index,
        flags: [flags, &own].concat(),
    };
    let mut api = Api {
        cpp,
        is_source: headers.is_source,
        ..Api::default()
    };
    let mut unit = parser.parse_what_parses(&headers.files, &mut api)?;
    if !headers.is_source && declarations::has_definitions(&unit) {
        unit = parser.parse_without_definitions(&mut api)?;
    }
    declarations::gather(&unit, &mut api);
    macros::gather(&unit, &mut api);
    untyped::find_handles(&mut api);
    parser.skip_what_does_not_compile(&mut api)?;
    Ok(api)
}

/// How a file calls an API, as far as the file parses. A test or an example `is_outside` the library.
/// Only one thread of a process may call this at a time.
pub fn read_callers(
    api: &Api,
    file: &Path,
    flags: &[String],
    is_outside: bool,
) -> Result<Callers, ReadError> {
    let clang = Clang::new().map_err(ReadError::Libclang)?;
    let index = Index::new(&clang, false, false);
    let unit = (index.parser(file))
        .arguments(&[flags, &QUIET.map(String::from)].concat())
        .keep_going(true)
        .parse()
        .map_err(|cause| ReadError::Libclang(cause.to_string()))?;
    Ok(callers::gather(&unit, api, is_outside))
}

struct Parser<'a> {
    index: &'a Index<'a>,
    flags: Vec<String>,
}

/// The name under which libclang sees our text.
const MAIN_FILE: &str = "/ucsan-api";

impl<'a> Parser<'a> {
    fn parse(&self, text: &str) -> Result<TranslationUnit<'a>, ReadError> {
        (self.index.parser(MAIN_FILE))
            .arguments(&self.flags)
            .unsaved(&[Unsaved::new(MAIN_FILE, text)])
            .detailed_preprocessing_record(true)
            .parse()
            .map_err(|cause| ReadError::Libclang(cause.to_string()))
    }

    fn parse_headers(&self, api: &Api) -> Result<TranslationUnit<'a>, ReadError> {
        self.parse(&source::includes(
            api,
            api.headers.iter().map(PathBuf::as_path),
        ))
    }

    /// A library in one header holds its code behind a macro, which a caller must not define again.
    fn parse_without_definitions(&self, api: &mut Api) -> Result<TranslationUnit<'a>, ReadError> {
        let values = self
            .flags
            .iter()
            .tuple_windows()
            .filter_map(|(flag, next)| {
                let value = flag.strip_prefix("-D")?;
                if value.is_empty() { next } else { value }
                    .split(['=', '('])
                    .next()
            });
        for name in values {
            api.undefined = vec![name.to_owned()];
            let unit = self.parse_headers(api)?;
            if first_error(&unit).is_none() && !declarations::has_definitions(&unit) {
                return Ok(unit);
            }
        }
        api.undefined.clear();
        self.parse_headers(api)
    }

    /// Notes in `api` which of the files parse together. Some parse only after another, so those
    /// that fail get a second turn.
    fn parse_what_parses(
        &self,
        files: &[PathBuf],
        api: &mut Api,
    ) -> Result<TranslationUnit<'a>, ReadError> {
        api.headers = files.to_vec();
        let all = self.parse_headers(api)?;
        if first_error(&all).is_none() {
            return Ok(all);
        }
        let mut waiting = std::mem::take(&mut api.headers);
        for _ in 0..2 {
            api.unparsed.clear();
            for file in waiting {
                api.headers.push(file.clone());
                if let Some(error) = first_error(&self.parse_headers(api)?) {
                    api.headers.pop();
                    api.unparsed.push((file, error));
                }
            }
            waiting = api.unparsed.iter().map(|(file, _)| file.clone()).collect();
        }
        let unit = self.parse_headers(api)?;
        // A header may refuse to be included by any but the library's main one.
        let included = (unit.get_entity().get_children().into_iter())
            .filter(|entity| entity.get_kind() == EntityKind::InclusionDirective)
            .filter_map(|entity| entity.get_file()?.get_path().canonicalize().ok())
            .collect_vec();
        (api.unparsed)
            .retain(|(file, _)| !file.canonicalize().is_ok_and(|own| included.contains(&own)));
        Ok(unit)
    }

    /// C++ can refuse a call for many reasons, such as an ambiguity or a deleted function, so the
    /// compiler is asked about each.
    fn skip_what_does_not_compile(&self, api: &mut Api) -> Result<(), ReadError> {
        let (text, first_line) = driver::with_first_line(api);
        let unit = self.parse(&text)?;
        let mut errors = HashMap::new();
        for diagnostic in unit.get_diagnostics() {
            if diagnostic.get_severity() < Severity::Error {
                continue;
            }
            let notes = diagnostic.get_children();
            for place in notes.iter().chain([&diagnostic]) {
                let at = place.get_location().get_expansion_location();
                let is_ours = at
                    .file
                    .is_some_and(|file| file.get_path() == Path::new(MAIN_FILE));
                if is_ours && let Some(index) = (at.line as usize).checked_sub(first_line) {
                    errors.entry(index).or_insert_with(|| diagnostic.get_text());
                }
            }
        }
        api.skip(|index, _| {
            let error = errors.get(&index)?;
            Some(format!("a call of it does not compile: {error}"))
        });
        Ok(())
    }
}

fn first_error(unit: &TranslationUnit<'_>) -> Option<String> {
    let all = unit.get_diagnostics();
    let error = all
        .iter()
        .find(|one| one.get_severity() >= Severity::Error)?;
    let (file, line, _) = error.get_location().get_presumed_location();
    Some(match &*file {
        "" | MAIN_FILE => error.get_text(),
        file => format!("{file}:{line}: {}", error.get_text()),
    })
}
