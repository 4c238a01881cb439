//! Runs a build under the recorder, and follows its objects into archives and links.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;
use ucsan_model::{Skipped, tidy};

use super::product::{Kind, Product};
use super::{Project, some_of};
use crate::cache::{self, Cache};
use crate::database::{Command, Entry};
use crate::error::{Error, InputError, ToolError};
use crate::libraries::{PLATFORM, SearchPath};
use crate::recorder::{self, Invocation, Recorder, Tool};
use crate::{CompilerLine, Stage, archive, driver, files, process};

/// How many lines of a failed build's output are shown.
const LAST_LINES: usize = 20;
/// Where CMake and Meson keep the programs with which they have tried the compiler.
const PROBE_FOLDERS: [&str; 2] = ["CMakeFiles", "meson-private"];

/// Records stay from one run to the next, since a build compiles only what has changed.
pub(super) fn run(command: &str, folder: &Path, cache: &Cache) -> Result<Project, Error> {
    let records = format!("builds/{:016x}", cache::digest(&folder) as u64);
    let began = files::modified(&cache.unpack(&format!("{records}/.began"), "")?);
    let records = cache.path(&records);
    let failure = build(command, folder, &records, cache)?;
    let mut steps = Steps::default();
    for invocation in recorder::read(&records)? {
        steps.add(&invocation);
    }
    let mut project = steps.project(folder, began);
    match failure {
        Some(output) if project.products.is_empty() => {
            let file = folder.to_owned();
            return Err(Error::Compile { file, output });
        }
        Some(output) => {
            let reason = output.lines().next().unwrap_or_default();
            project.failed.push(Skipped::new("the build", reason));
            project.warnings.push(output);
        }
        None if project.products.is_empty() => {
            return Err(InputError::NothingCompiled(command.into()).into());
        }
        None => {}
    }
    Ok(project)
}

/// Gives how the command ended and what it last printed, if it failed.
fn build(
    command: &str,
    folder: &Path,
    records: &Path,
    cache: &Cache,
) -> Result<Option<String>, Error> {
    let recorder = Recorder::new(cache)?;
    // A server that the build leaves running would keep a pipe open.
    let log = cache.path("build.log");
    let mut shell = duct::cmd!("sh", "-c", command)
        .dir(folder)
        .env("UCSAN_RECORDS", records)
        .stdin_null()
        .stderr_to_stdout()
        .stdout_file(File::create(&log).map_err(Error::writing(&log))?)
        .unchecked();
    for (name, value) in recorder.environment() {
        shell = shell.env(name, value);
    }
    let done = shell.run();
    let status = (done.map_err(|cause| ToolError::Run("sh".into(), cause))?).status;
    if status.success() {
        return Ok(None);
    }
    let text = process::text(&files::read(&log)?);
    Ok(Some(format!(
        "`{command}` ended with {status}; its output is in {}\n{}",
        log.display(),
        text.lines().tail(LAST_LINES).join("\n")
    )))
}

/// How each file was last made.
#[derive(Default)]
struct Steps {
    /// None for one that is not from C or C++.
    objects: BTreeMap<PathBuf, Option<Command>>,
    /// Each with all that has been put into it, which may take several commands.
    archives: BTreeMap<PathBuf, BTreeSet<PathBuf>>,
    links: BTreeMap<PathBuf, Link>,
    other_languages: Vec<PathBuf>,
}

struct Link {
    /// None for a link that only joins objects into one.
    kind: Option<Kind>,
    /// The sources that the same command compiled.
    commands: Vec<Command>,
    inputs: Vec<PathBuf>,
    /// The names after `-l`.
    libraries: Vec<String>,
}

/// The code that was found in a product.
#[derive(Default)]
struct Contents {
    commands: Vec<Command>,
    /// Every input that was followed.
    seen: BTreeSet<PathBuf>,
    /// The inputs that no recorded command made.
    unknown: Vec<PathBuf>,
}

impl Steps {
    fn add(&mut self, invocation: &Invocation) {
        let path = |name: &Path| tidy(&invocation.folder.join(name));
        if invocation.tool == Tool::Archiver {
            let words = driver::expand_in(&invocation.words, &invocation.folder);
            let words = words.unwrap_or_default();
            let words = words.iter().map(|word| path(word.as_ref()));
            let mut named = words.skip_while(|own| !files::has_extension(own, &["a"]));
            if let Some(archive) = named.next() {
                self.archives.entry(archive).or_default().extend(named);
            }
        }
        let Some(line) = invocation.line() else {
            return;
        };
        let command = |source: &Path| {
            let entry = Entry::new(invocation.record(&line, source), &invocation.folder);
            entry.ok().flatten().map(|entry| entry.command)
        };
        if line.stage == Stage::Compile {
            for source in &line.inputs {
                let command = command(source);
                if command.is_none() && path(source).is_file() {
                    self.other_languages.push(path(source));
                }
                self.objects.insert(path(&line.object_of(source)), command);
            }
            return;
        }
        let mut link = Link::new(&line);
        for input in &line.inputs {
            match command(input) {
                Some(command) => link.commands.push(command),
                None => link.inputs.push(path(input)),
            }
        }
        let output = line.output.as_deref().unwrap_or("a.out".as_ref());
        self.links.insert(path(output), link);
    }

    /// What is gone was a probe, or belongs to an earlier state of the project.
    fn project(&self, root: &Path, began: Option<SystemTime>) -> Project {
        let mut project = Project::default();
        project.note_other_languages(&self.other_languages);
        let archives = self.archives.keys().map(|path| (path, Kind::Library));
        let links = (self.links.iter()).filter_map(|(path, link)| Some((path, link.kind?)));
        let mut unrecorded = BTreeSet::new();
        for (path, kind) in archives.chain(links) {
            let is_probe = |folder| path.iter().any(|name| name == folder);
            if !path.is_file() || PROBE_FOLDERS.into_iter().any(is_probe) {
                continue;
            }
            let mut contents = Contents::default();
            self.follow(path, &mut contents);
            // libtool names the compiler's own start-up objects and libraries.
            let is_code = |input: &PathBuf| {
                files::has_extension(input, &["o", "a"]) && input.starts_with(root)
            };
            unrecorded.extend(contents.unknown.into_iter().filter(is_code));
            contents.commands.sort_by(|a, b| a.file.cmp(&b.file));
            if !contents.commands.is_empty() {
                project.products.push(Product {
                    libraries: self.system_libraries(path),
                    ..Product::new(files::name(path).into(), kind, contents.commands)
                });
            }
        }
        if project.products.is_empty() {
            let kept = self.objects.iter().filter(|(path, _)| path.is_file());
            project.add_loose(kept.filter_map(|(_, command)| command.clone()));
        }
        let mut foreign = Vec::new();
        for path in &unrecorded {
            let name = path.strip_prefix(root).unwrap_or(path).to_string_lossy();
            if files::modified(path).is_some_and(|time| Some(time) < began) {
                let reason = "it was built before any build was recorded; clean the project once";
                project.failed.push(Skipped::new(name, reason));
            } else {
                foreign.push(name);
            }
        }
        if !foreign.is_empty() {
            project.warnings.push(format!(
                "no C or C++ compiler was seen to make {}, so that code is left out; \
                 if one did, use --compile-commands",
                some_of(foreign.iter().map(|name| &**name))
            ));
        }
        project
    }

    fn follow(&self, path: &Path, contents: &mut Contents) {
        if !contents.seen.insert(path.to_owned()) {
            return;
        }
        if let Some(command) = self.objects.get(path) {
            contents.commands.extend(command.clone());
        } else if let Some(inputs) = self.archives.get(path) {
            for member in self.members(path, inputs) {
                self.follow(&member, contents);
            }
        } else if let Some(link) = self.links.get(path) {
            contents.commands.extend(link.commands.iter().cloned());
            for input in &link.inputs {
                // A shared library is a product of its own.
                if self.links.get(input).is_none_or(|own| own.kind.is_none()) {
                    self.follow(input, contents);
                }
            }
        } else {
            contents.unknown.push(path.to_owned());
        }
    }

    /// The objects that an archive holds now. One that was copied on its way there, as libtool does
    /// to join archives, is known by its name.
    fn members(&self, path: &Path, inputs: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let names = archive::member_names(path);
        let held = (inputs.iter()).filter(|input| names.contains(&*files::name(input)));
        let original = |input: &PathBuf| {
            if self.objects.contains_key(input) || input.is_file() {
                return input.clone();
            }
            let mut objects = self.objects.keys();
            let same_name = objects.find(|own| own.file_name() == input.file_name());
            same_name.unwrap_or(input).clone()
        };
        held.map(original).collect()
    }

    /// The installed libraries that a link names.
    fn system_libraries(&self, product: &Path) -> Vec<String> {
        let Some(link) = self.links.get(product) else {
            return Vec::new();
        };
        let is_own = |file: &str| {
            let stem = file.split('.').next();
            let mut products = self.archives.keys().chain(self.links.keys());
            products.any(|own| files::name(own).split('.').next() == stem)
        };
        let shared = link.inputs.iter().filter_map(|path| {
            let name = files::name(path);
            Some(name.strip_prefix("lib")?.strip_suffix(".so")?.to_owned())
        });
        let search = SearchPath::new(&[], None);
        (link.libraries.iter().cloned().chain(shared))
            .filter(|name| !PLATFORM.contains(&&**name) && !is_own(&format!("lib{name}")))
            .filter(|name| search.library(name).is_ok())
            .map(|name| format!("-l{name}"))
            .collect()
    }
}

impl Link {
    fn new(line: &CompilerLine) -> Self {
        let has = |flag: &str| line.flags.iter().any(|own| own == flag);
        let kind = if has("-r") {
            None
        } else if has("-shared") || has("--shared") {
            Some(Kind::Library)
        } else {
            Some(Kind::Executable)
        };
        Self {
            kind,
            commands: Vec::new(),
            inputs: Vec::new(),
            libraries: crate::arguments::Arguments::sort(&line.flags, "".as_ref()).libraries,
        }
    }
}
