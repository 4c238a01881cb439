//! `ko-clang` and `ko-clang++`, UCSan's compiler commands.
//!
//! `-c` gives bitcode. Instrumenting waits for the link, which sees the whole program.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use ucsan_build::{Builder, CompilerLine, Recipe, Stage};
use ucsan_pipeline::Target;
use ucsan_pipeline::config::{Setup, is_switched_on};

use crate::shell::{self, Console, Failure, Status};

const CXX_NAME: &str = "ko-clang++";

pub fn main() -> ExitCode {
    link_cxx_name();
    let console = Console::default();
    shell::conclude(&console, || run(&console))
}

/// Makes `ko-clang++` a link to `ko-clang` if that is beside the running command, and returns its
/// path. Cargo cannot install it, as a binary's name may not have a `+`.
pub(crate) fn link_cxx_name() -> Option<PathBuf> {
    let link = env::current_exe().ok()?.with_file_name(CXX_NAME);
    if !link.exists() && link.with_file_name("ko-clang").is_file() {
        // If the folder is read-only, `cargo ucsan doctor` says what to do.
        let _ = std::os::unix::fs::symlink("ko-clang", &link);
    }
    Some(link)
}

fn run(console: &Console) -> Result<Status, Failure> {
    let mut words = env::args_os();
    let cxx = words
        .next()
        .is_some_and(|name| name.to_string_lossy().ends_with("++"));
    let words = (words.map(|word| word.into_string()))
        .collect::<Result<Vec<_>, _>>()
        .map_err(|word| Failure::usage(format!("{word:?} is not UTF-8; rename it")))?;
    let clang = compiler(console, cxx)?;
    let mut line = CompilerLine::parse(&words)?;
    let is_assembly = |path: &PathBuf| {
        path.extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("s"))
    };
    if line.stage == Stage::Other
        || line.stage == Stage::Compile && line.inputs.iter().all(is_assembly)
    {
        let mode = cxx.then_some("--driver-mode=g++");
        let cause = Command::new(&clang).args(mode).args(words).exec();
        return Err(Failure::usage(format!(
            "cannot run {}: {cause}",
            clang.display()
        )));
    }
    if is_switched_on("KO_DONT_OPTIMIZE") {
        line.flags.retain(|flag| !flag.starts_with("-O"));
    }
    line.flags.extend(cxx.then(|| "-xc++".to_owned()));
    let recipe = Recipe {
        clang_args: line.flags.clone(),
        compiler: Some(clang.display().to_string()),
        ..Recipe::new(&shell::working_folder()?, &line.inputs)
    };
    // `make` decides what to build again, so there is no cache to leave among the user's files.
    let scratch = tempfile::tempdir().map_err(|cause| {
        Failure::usage(format!(
            "cannot make a temporary folder: {cause}; set TMPDIR"
        ))
    })?;
    shell::catch_interrupts();
    match line.stage {
        Stage::Compile => compile(&line, &recipe, scratch.path())?,
        _ => link(&line, recipe, scratch.path())?,
    }
    Ok(Status::Clean)
}

fn compiler(console: &Console, cxx: bool) -> Result<PathBuf, Failure> {
    let variable = if cxx { "KO_CXX" } else { "KO_CC" };
    let wanted = env::var(variable).ok().filter(|name| !name.is_empty());
    match (ucsan_build::find_clang(wanted.as_deref()), wanted) {
        // Build lines name the one version that UCSan works with, which few systems still have.
        (Err(_), Some(name)) if name == "clang-12" || name == "clang++-12" => {
            let clang = ucsan_build::find_clang(None)?;
            console.warn(format!(
                "{variable} is {name}, which is not installed; using {}",
                clang.display()
            ));
            Ok(clang)
        }
        (found, _) => Ok(found?),
    }
}

fn compile(line: &CompilerLine, recipe: &Recipe, scratch: &Path) -> Result<(), Failure> {
    let note = Setup::from_environment(Setup::default())?.to_note();
    for source in &line.inputs {
        let object = line.object_of(source);
        let bitcode = ucsan_build::compile_to_bitcode(
            source,
            recipe,
            &line.dependency_flags(&object),
            scratch,
        )?;
        let bytes = ucsan_build::object_with_note(&bitcode, &note);
        // Probes of the compiler write to /dev/null, which must stay what it is.
        let written = if object.exists() && !object.is_file() {
            std::fs::write(&object, bytes)
        } else {
            ucsan_model::files::write_atomic(&object, &bytes)
        };
        written.map_err(|cause| {
            Failure::usage(format!("cannot write {}: {cause}", object.display()))
        })?;
    }
    Ok(())
}

fn link(line: &CompilerLine, recipe: Recipe, scratch: &Path) -> Result<(), Failure> {
    if line.flags.iter().any(|flag| flag == "-shared") {
        return Err(Failure::usage(
            "a shared library cannot be explored; link its objects, or an archive of them, into the executable",
        ));
    }
    // What the objects were compiled under holds unless the link's own variables say otherwise.
    let carried = (line.inputs.iter())
        .filter_map(|path| Setup::from_note(&ucsan_build::object_note(path)?, path).ok())
        .find(|setup| *setup != Setup::default());
    let mut target = Target::new(recipe);
    target.adopt(Setup::from_environment(carried.unwrap_or_default())?);
    let mut builder = Builder::new(scratch);
    builder.cancel = Some(&shell::INTERRUPTED);
    Ok(target.export(
        &mut builder,
        line.output.as_deref().unwrap_or("a.out".as_ref()),
    )?)
}
