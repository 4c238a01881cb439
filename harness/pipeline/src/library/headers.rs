//! Finds the public headers of a program, and reads its API from them.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use ucsan_build::{Compilation, Parser};
use ucsan_drivers::c::api::Kind;
use ucsan_drivers::c::{Api, Headers, headers_in};
use ucsan_model::{Caller, Program, files, naming};

use crate::error::Error;
use crate::event::Warning;
use crate::pipeline::{Pipeline, Subject};

/// With no header, each source file is a library of its own, and costs a build.
const MOST_SOURCES: usize = 8;
/// A header with such a word in its name is not for callers.
const PRIVATE: &[&str] = &[
    "private",
    "priv",
    "internal",
    "internals",
    "impl",
    "int",
    "config",
];

/// An API, and how to build a caller of it. The caller has no text yet.
#[derive(Clone)]
pub(crate) struct Outline {
    pub api: Api,
    pub caller: Caller,
    /// The headers, as a caller names them.
    pub includes: Vec<PathBuf>,
}

/// The APIs of a program that offer something to call. There is one, unless it has no header.
pub(crate) fn outlines(pipeline: &Pipeline<'_>, subject: &Subject) -> Result<Vec<Outline>, Error> {
    let compilations = ucsan_build::compilations(&subject.recipe)?;
    let is_built = |own: &&Compilation| {
        let is_its =
            |unit: &ucsan_model::Unit| Path::new(&unit.source).file_name() == own.file.file_name();
        subject.program.units().iter().any(is_its)
    };
    let compilations: Vec<_> = compilations.iter().filter(is_built).collect();
    if subject.recipe.has_rust() || compilations.is_empty() {
        return Ok(Vec::new());
    }
    let reader = Reader { pipeline, subject };
    let named = headers_in(&subject.recipe.interface);
    if let Some(outline) = reader.best(&named, &compilations, true)? {
        return Ok(vec![outline]);
    }
    if let Some(outline) = reader.best(&guess(&compilations), &compilations, false)? {
        pipeline.warn(Warning::GuessedHeaders(&outline.includes));
        return Ok(vec![outline]);
    }
    let mut outlines = Vec::new();
    if compilations.len() > MOST_SOURCES {
        pipeline.warn(Warning::NoHeaders);
        return Ok(outlines);
    }
    for own in &compilations {
        let headers = Headers {
            files: vec![own.file.clone()],
            is_source: true,
        };
        outlines.extend(reader.read(&headers, own, false)?);
    }
    Ok(outlines)
}

fn include_folders(own: &Compilation) -> Vec<PathBuf> {
    let values =
        own.flags
            .iter()
            .enumerate()
            .filter_map(|(at, flag)| match flag.strip_prefix("-I")? {
                "" => own.flags.get(at + 1).map(String::as_str),
                joined => Some(joined),
            });
    values
        .flat_map(|value| own.folder.join(value).canonicalize())
        .collect()
}

/// The project's headers that its sources include: those in a folder named `include` if there are any.
fn guess(compilations: &[&Compilation]) -> Vec<PathBuf> {
    let included = |own: &&Compilation| {
        let folders = [
            own.file.parent().map(Path::to_owned).into_iter().collect(),
            include_folders(own),
        ]
        .concat();
        let text = files::read(&own.file).unwrap_or_default();
        let found = text.lines().filter_map(|line| {
            let rest = line
                .trim_start()
                .strip_prefix('#')?
                .trim_start()
                .strip_prefix("include")?;
            let name = rest.split(['"', '<', '>']).nth(1)?;
            folders
                .iter()
                .find_map(|folder| folder.join(name).canonicalize().ok())
        });
        found.collect::<Vec<_>>()
    };
    let is_public_folder = |folder: &Path| {
        (folder.ends_with("include") || folder.ends_with("public")) && !folder.starts_with("/usr")
    };
    let folders = compilations.iter().flat_map(|own| include_folders(own));
    let folders: Vec<_> = folders
        .filter(|folder| is_public_folder(folder))
        .unique()
        .collect();
    let mut headers = headers_in(&folders);
    if headers.is_empty() {
        headers = compilations.iter().flat_map(included).unique().collect();
    }
    headers.retain(|path| {
        let is_header = path
            .extension()
            .is_some_and(|end| end.as_encoded_bytes().starts_with(b"h"));
        is_header
            && !naming::has_word(
                &path.file_stem().unwrap_or_default().to_string_lossy(),
                PRIVATE,
            )
    });
    headers
}

struct Reader<'a> {
    pipeline: &'a Pipeline<'a>,
    subject: &'a Subject,
}

impl Reader<'_> {
    /// Reads headers in each language of the program, and takes that in which more can be called.
    fn best(
        &self,
        files: &[PathBuf],
        compilations: &[&Compilation],
        is_named: bool,
    ) -> Result<Option<Outline>, Error> {
        let headers = Headers {
            files: files.to_vec(),
            is_source: false,
        };
        let mut outlines = Vec::new();
        for like in compilations
            .iter()
            .unique_by(|own| own.cpp)
            .filter(|_| !files.is_empty())
        {
            outlines.extend(self.read(&headers, like, is_named)?);
        }
        Ok(outlines
            .into_iter()
            .rev()
            .max_by_key(|own| own.api.functions.len()))
    }

    /// Of headers that nobody has named, only the functions count that the program is known to export.
    fn read(
        &self,
        headers: &Headers,
        like: &Compilation,
        is_named: bool,
    ) -> Result<Option<Outline>, Error> {
        let Subject {
            program,
            recipe,
            codebase,
            ..
        } = self.subject;
        let named = recipe
            .interface
            .iter()
            .filter(|path| path.is_dir())
            .cloned();
        let known: Vec<_> = include_folders(like).into_iter().chain(named).collect();
        let folder_of = |file: &PathBuf| {
            let holders = known.iter().filter(|folder| file.starts_with(folder));
            let nearest = holders.max_by_key(|folder| folder.components().count());
            nearest
                .map(PathBuf::as_path)
                .or(file.parent())
                .unwrap_or(file)
                .to_owned()
        };
        let caller = Caller {
            text: String::new(),
            cpp: like.cpp,
            like: like.file.clone(),
            includes_it: headers.is_source,
            folders: headers.files.iter().map(folder_of).unique().collect(),
        };
        let like = Compilation {
            flags: [like.flags.clone(), caller.flags()].concat(),
            ..like.clone()
        };
        let mut api = match Parser::new(self.pipeline.out, recipe)?.api(headers, &like) {
            Ok(api) => api,
            Err(error) => {
                self.pipeline.warn(Warning::NoPrograms(&error));
                return Ok(None);
            }
        };
        if let [(header, error), others @ ..] = &api.unparsed[..] {
            self.pipeline.warn(Warning::UnparsedHeaders {
                is_named,
                header,
                error,
                others,
            });
        }
        let own_unit = |id: ucsan_model::FunctionId| {
            program
                .unit(id.unit())
                .is_some_and(|unit| Path::new(&unit.source).file_name() == like.file.file_name())
        };
        api.functions.retain(|function| {
            let defined = program.definition_of(&function.symbol);
            let is_elsewhere =
                headers.is_source && !function.symbol.is_empty() && !defined.is_some_and(own_unit);
            // The fields of a struct that a source file defines are its own.
            let is_private = headers.is_source && matches!(function.kind, Kind::Field(_));
            !is_elsewhere
                && !is_private
                && (is_named || defined.is_none_or(|id| codebase.exports(program, id)))
        });
        api.skip(|_, function| {
            let is_missing =
                !function.symbol.is_empty() && program.definition_of(&function.symbol).is_none();
            is_missing.then(|| "no source of this build defines it".into())
        });
        name_parameters(&mut api, program);
        tracing::debug!(headers = ?api.headers, functions = api.functions.len(), skipped = ?api.skipped, "read an API");
        let includes = api.headers.iter().map(|file| {
            file.strip_prefix(folder_of(file))
                .unwrap_or(file)
                .to_owned()
        });
        let has_code = api.functions.iter().any(|function| function.is_declared());
        let includes = includes.collect();
        Ok(has_code.then_some(Outline {
            api,
            caller,
            includes,
        }))
    }
}

/// Parameters go by the names of the definition, as they do in a search from the function. A header
/// need not give any.
fn name_parameters(api: &mut Api, program: &Program) {
    for function in &mut api.functions {
        let signature = program
            .definition_of(&function.symbol)
            .and_then(|id| program.signature(id));
        let defined = signature.map(|own| own.parameters).unwrap_or_default();
        let is_alike = defined.len() == function.parameters.len();
        for (index, parameter) in function.parameters.iter_mut().enumerate() {
            match defined
                .get(index)
                .filter(|own| is_alike && !own.name.is_empty())
            {
                Some(own) => parameter.name.clone_from(&own.name),
                None if parameter.name.is_empty() => {
                    parameter.name = format!("argument{}", index + 1)
                }
                None => {}
            }
        }
    }
}
