//! Builds the programs of a scan, and lists the functions to start at.

use std::path::Path;

use ucsan_model::Skipped;

use super::index::Index;
use super::listing::Listing;
use crate::config::Config;
use crate::error::Error;
use crate::event::Warning;
use crate::pipeline::Pipeline;
use crate::request::{Programs, Request};

/// How many lines of a compiler's output the reason for a failed file keeps.
const REASON_LINES: usize = 4;

pub struct Survey {
    pub(crate) indices: Vec<Index>,
    /// Of all partitions.
    pub listing: Listing,
    pub config: Config,
    /// Whether the request leaves out no part of the project.
    pub whole: bool,
    /// Whether it selects only some functions of its programs.
    pub(crate) narrowed: bool,
}

impl Survey {
    /// `config` is the file that the user named, if any. A program that does not build is listed as
    /// failed, unless none does.
    pub fn new(
        pipeline: &Pipeline<'_>,
        request: &Request,
        config: Option<&Path>,
    ) -> Result<Self, Error> {
        let manifest = request.packages.manifest_path.as_deref();
        let config = Config::load(
            config,
            &request.folder.join(manifest.unwrap_or("".as_ref())),
        )?;
        let Programs {
            targets,
            mut failed,
        } = request.separate_targets(pipeline)?;
        let mut indices = Vec::new();
        let mut first_error = None;
        for target in &targets {
            match pipeline.build(target, &config) {
                Ok((subject, skipped)) => {
                    for (file, error) in &skipped {
                        let shown = file.strip_prefix(&request.folder).unwrap_or(file);
                        failed.push(failure(shown.display().to_string(), error));
                    }
                    indices.push(Index::new(subject));
                }
                Err(error @ ucsan_build::Error::Cancelled) => return Err(error.into()),
                Err(error) => {
                    failed.push(failure(target.name.clone(), &error));
                    first_error.get_or_insert(error);
                }
            }
        }
        if indices.is_empty()
            && let Some(error) = first_error
        {
            return Err(error.into());
        }
        let mut listing = Listing::new(&indices, &config);
        listing.failed = failed;
        for index in &indices {
            pipeline.warn_of_unread_files(&index.subject);
        }

        let by_file = !request.files.is_empty() && !request.is_only_files();
        let narrowed = by_file || !request.filter.is_empty();
        let whole = !narrowed && request.packages.packages.is_empty();
        for function in config.contracted() {
            if whole && !listing.mentions(function) {
                pipeline.warn(Warning::UnusedContracts { function });
            }
        }
        if by_file {
            listing.restrict(&request.files);
        }
        listing.filter(&request.filter);
        // That no Rust function is worth a search is an answer, which `list` explains.
        let has_rust = targets.iter().any(|target| target.recipe.has_rust());
        let is_unsafe = |index: &Index| {
            index
                .subject
                .program
                .drivers()
                .any(|own| !own.unsafe_blocks.is_empty())
        };
        let has_unsafe = !narrowed && indices.iter().any(is_unsafe);
        if listing.entries.is_empty() && (!has_rust || listing.skipped.is_empty() && !has_unsafe) {
            return Err(if narrowed {
                Error::NoneSelected
            } else {
                Error::NoFunction
            });
        }
        Ok(Self {
            indices,
            listing,
            config,
            whole,
            narrowed,
        })
    }
}

fn failure(name: String, error: &ucsan_build::Error) -> Skipped {
    let message = error.to_string();
    let lines: Vec<_> = message.lines().take(REASON_LINES).collect();
    Skipped {
        name,
        reason: lines.join(" | "),
    }
}
