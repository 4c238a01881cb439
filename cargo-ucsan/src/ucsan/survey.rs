//! What `scan`, `list` and `merge` share: the code to look at, the configuration, and the result.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ucsan_build::{Builder, Recipe, RustEntries};
use ucsan_explorer::Verdict;
use ucsan_findings::{Confidence, Report};
use ucsan_scan::{Config, Listing, Partition, Skipped, Subject};
use ucsan_setup::ProjectFlags;

use super::output::ReportFlags;
use super::{Context, build};
use crate::shell::{self, Console, Failure, Status};

#[derive(clap::Args)]
pub(super) struct ConfigFlag {
    /// The file of contracts and accepted findings [default: the nearest ucsan.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl ConfigFlag {
    /// `folder` is where the search for the default starts.
    pub fn read(&self, folder: &Path) -> Result<Config, Failure> {
        let path = self.config.clone().or_else(|| Config::find(folder));
        Ok(path.map_or_else(|| Ok(Config::default()), |path| Config::read(&path))?)
    }

    /// For a command that can do without the file, unless the user named it.
    pub fn read_or_warn(&self, console: &Console, folder: &Path) -> Result<Config, Failure> {
        let Some(path) = Config::find(folder).filter(|_| self.config.is_none()) else {
            return self.read(folder);
        };
        let unread = |error| console.warn(format!("the configuration is ignored: {error}"));
        Ok(Config::read(&path).map_err(unread).unwrap_or_default())
    }
}

#[derive(clap::Args)]
pub(super) struct SurveyFlags {
    /// Source or bitcode files; with --compile-commands or -p, the files whose functions to start at
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Only functions whose name holds this text, or that a file of this name defines
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Only the M-th of N shares, as in hash:2/4
    #[arg(long, value_name = "hash:M/N")]
    partition: Option<Partition>,
    #[command(flatten)]
    config: ConfigFlag,
    /// Flags for compiling and linking
    #[arg(last = true, value_name = "CLANG_ARGS")]
    clang_args: Vec<String>,
    #[command(flatten)]
    project: ProjectFlags,
}

pub(super) struct Survey {
    pub subjects: Vec<Subject>,
    /// Of all partitions.
    pub listing: Listing,
    pub partition: Partition,
    pub config: Config,
    /// Whether no flag leaves out a part of the project.
    pub whole: bool,
}

impl SurveyFlags {
    /// Builds the programs and lists their functions.
    pub fn survey(&self, context: &Context, no_field_bounds: bool) -> Result<Survey, Failure> {
        let folder = shell::working_folder()?;
        let selection = self.project.selection();
        let manifest = selection
            .manifest_path
            .as_ref()
            .map(|path| folder.join(path));
        let config = self.config.read(manifest.as_deref().unwrap_or(&folder))?;
        let (mut subjects, mut failed, mut first_error) = (Vec::new(), Vec::new(), None);
        let recipes =
            build::with_builder(context, |builder| self.recipes(context, builder, &folder))?;
        let has_rust = recipes.iter().any(|(_, recipe)| recipe.has_rust());
        let own_files = recipes
            .iter()
            .any(|(_, recipe)| recipe.databases.is_empty())
            && !self.project.names_packages();
        for (name, mut recipe) in recipes {
            recipe.clang_args.extend(self.clang_args.iter().cloned());
            recipe.no_field_bounds = no_field_bounds;
            if !self.filter.is_empty() && recipe.has_rust() {
                recipe.rust_entries = RustEntries::Matching(self.filter.clone());
            }
            recipe.interface.extend(config.public().iter().cloned());
            let mut fail = |name: String, error: &ucsan_build::Error| {
                let reason = error
                    .to_string()
                    .lines()
                    .take(4)
                    .collect::<Vec<_>>()
                    .join(" | ");
                failed.push(Skipped { name, reason });
            };
            let built = build::with_builder(context, |builder| {
                builder.keep_going = true;
                builder.build(&recipe)
            });
            match built {
                Ok(built) => {
                    for (file, error) in &built.skipped {
                        let shown = file.strip_prefix(&folder).unwrap_or(file);
                        fail(shown.display().to_string(), error);
                    }
                    subjects.push(Subject::new(built.program, recipe));
                }
                Err(error @ ucsan_build::Error::Cancelled) => return Err(error.into()),
                Err(error) => {
                    fail(name, &error);
                    first_error.get_or_insert(error);
                }
            }
        }
        if let Some(error) = first_error.filter(|_| subjects.is_empty()) {
            return Err(error.into());
        }
        let mut listing = Listing::new(&subjects, &config);
        listing.failed = failed;
        let whole = selection.packages.is_empty()
            && self.filter.is_empty()
            && (own_files || self.files.is_empty());
        for name in config.contracted().filter(|_| whole) {
            if !listing
                .entries
                .iter()
                .any(|listed| listed.entry.contains(name))
            {
                context.console.warn(format!(
                    "there are contracts for `{name}`, which is no function here"
                ));
            }
        }
        if !own_files && !self.files.is_empty() {
            listing.restrict(&self.files);
        }
        listing.filter(&self.filter);
        // That no Rust function is worth a search is an answer, which `list` explains.
        if listing.entries.is_empty() && (!has_rust || listing.skipped.is_empty()) {
            let narrowed = !self.filter.is_empty() || !own_files && !self.files.is_empty();
            return Err(Failure::usage(if !narrowed {
                "there is no function to start at; give the files that define some"
            } else {
                "no function is selected; `cargo ucsan list` without --filter shows them all"
            }));
        }
        Ok(Survey {
            subjects,
            listing,
            partition: self.partition.unwrap_or(Partition::WHOLE),
            config,
            whole: whole && self.partition.is_none(),
        })
    }

    /// One recipe for each program, with a name for it.
    fn recipes(
        &self,
        context: &Context,
        builder: &Builder<'_>,
        folder: &Path,
    ) -> Result<Vec<(String, Recipe)>, Failure> {
        if let Some(recipe) = self.project.database(folder) {
            return Ok(vec![(String::new(), recipe)]);
        } else if !self.files.is_empty() && !self.project.names_packages() {
            return Ok(vec![(String::new(), Recipe::new(folder, &self.files))]);
        }
        let capture = builder.capture(&self.project.selection(), folder)?;
        capture
            .warnings
            .iter()
            .for_each(|warning| context.console.warn(warning));
        if capture.packages.is_empty() {
            return Err(Failure::usage(
                "there is nothing to scan: no selected package has Rust, C or C++ to run",
            ));
        }
        let packages = capture.packages.into_iter();
        Ok(packages
            .map(|package| (package.spec, package.recipe))
            .collect())
    }
}

/// Prints a scan's report without what the configuration accepts. If the scan was `whole`, an
/// accepted id that it did not find is named.
pub(super) fn conclude(
    console: &Console,
    flags: &ReportFlags,
    config: &Config,
    mut report: Report,
    whole: bool,
) -> Result<Status, Failure> {
    let (accepted, unused) = config.accept(&mut report);
    if accepted > 0 {
        console.status(
            "Accepted",
            format!("{accepted} of the findings, as the configuration says"),
        );
    }
    if whole && !unused.is_empty() {
        console.note(format!(
            "accepted, and not found this time: {}",
            unused.join(", ")
        ));
    }
    report.retain(flags.lowest(Confidence::Medium));
    let sightings = report.findings.iter().flat_map(|finding| &finding.also);
    let entries = report.findings.iter().map(|finding| &finding.entry);
    let shown: BTreeSet<_> = entries.chain(sightings.map(|seen| &seen.entry)).collect();
    for entry in &mut report.entries {
        if entry.verdict == Verdict::Bugs && !shown.contains(&entry.entry) {
            entry.verdict = Verdict::Bounded;
            entry
                .gaps
                .push("its findings are accepted, or below the grade that is shown".into());
        }
    }
    let branches = || report.branches.values().flatten();
    let covered = branches()
        .flat_map(|branch| branch.taken)
        .filter(|&taken| taken);
    let (covered, all) = (covered.count(), 2 * branches().count());
    if let Some(percent) = (100 * covered).checked_div(all) {
        console.status(
            "Covered",
            format!("{covered} of {all} branches ({percent}%)"),
        );
    }
    flags.show(console, report, Confidence::Medium)
}
