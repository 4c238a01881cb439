//! Turns C and C++ into the bitcode that the pass wants.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::arguments::Arguments;
use crate::cache::Cache;
use crate::error::{Error, ToolError};
use crate::remap::Remap;
use crate::{Recipe, depfile, process, source, tools};

/// Accepts old-style C, which clang has come to refuse. The user's flags may override these.
pub const OLD_STYLE: &[&str] = &[
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=implicit-int",
    "-Wno-error=incompatible-pointer-types",
    "-Wno-error=incompatible-function-pointer-types",
    "-Wno-error=int-conversion",
    "-Wno-error=return-type",
    "-Wno-error=return-mismatch",
];

/// After the user's flags.
const REQUIRED: &[&str] = &[
    "-w",
    "-Qunused-arguments",
    "-fno-crash-diagnostics",
    // Full types, also of classes whose constructor is in another file.
    "-g",
    "-fstandalone-debug",
    // Without this no pass touches a function that was compiled at -O0.
    "-Xclang",
    "-disable-O0-optnone",
    // Gives lifetime markers at -O0.
    "-Xclang",
    "-fsanitize-address-use-after-scope",
    "-fno-stack-protector",
    "-U_FORTIFY_SOURCE",
    "-Wp,-U_FORTIFY_SOURCE",
    "-c",
    "-emit-llvm",
    "-o",
    "-",
];

/// Makes clang leave all optimising to the pass, whatever `-O` says.
pub(crate) const NO_PASSES: &str = "-disable-llvm-passes";

/// Gives each declaration its type, which says what a stub may write to. An older clang refuses it.
const DECLARED_TYPES: &str = "-fexperimental-call-graph-section";
/// With that flag, clang 22 writes an invalid `callee_type` for an indirect call whose type is
/// local to the file. This makes it fail instead, so that the file is compiled again without both.
const VERIFY: &str = "-fverify-intermediate-code";

/// Puts a test at each virtual call, downcast and load of an enum, for the pass to replace. The last
/// flag has it there whatever the class's visibility.
const MARK_TYPES: [&str; 3] = [
    "-fsanitize=cfi-derived-cast,cfi-vcall,enum",
    "-fsanitize-trap=cfi-derived-cast,cfi-vcall,enum",
    "-fsanitize-cfi-cross-dso",
];

pub(crate) struct Clang {
    pub path: PathBuf,
    /// Holds `ucsan.h`.
    pub include: PathBuf,
    /// Leave out the flags that it does not know.
    forgiving: bool,
    /// Holds the headers that go in front of the C++ library's.
    overlay: PathBuf,
}

impl Clang {
    pub fn find(recipe: &Recipe, cache: &Cache) -> Result<Self, Error> {
        let path = tools::find_clang(recipe.compiler.as_deref())?;
        let mut include = cache.unpack("include/ucsan.h", ucsan_runtime::HARNESS_HEADER)?;
        include.pop();
        for (name, text) in ucsan_runtime::OVERLAY_HEADERS {
            cache.unpack(&format!("overlay/{name}"), text)?;
        }
        Ok(Self {
            path,
            include,
            overlay: cache.path("overlay"),
            forgiving: !recipe.databases.is_empty(),
        })
    }

    /// The bitcode, and every file that it was made from. `scratch` is a folder of this build.
    pub fn compile(
        &self,
        file: &Path,
        flags: &[String],
        folder: &Path,
        scratch: &Path,
    ) -> Result<(Vec<u8>, Vec<PathBuf>), Error> {
        let rule = tempfile::NamedTempFile::new_in(scratch).map_err(Error::writing(scratch))?;
        let mut own: Vec<OsString> = ["-MD", "-MT", "unit", "-MF"].map(Into::into).into();
        own.push(rule.path().into());
        let bitcode = self.run(file, flags, folder, own)?;
        let rule = fs::read(rule.path()).map_err(Error::writing(scratch))?;
        let mut read = depfile::prerequisites(&rule);
        let response_files = flags.iter().filter_map(|flag| flag.strip_prefix('@'));
        read.extend(response_files.map(PathBuf::from));
        read.push(file.to_owned());
        Ok((bitcode, read.iter().map(|path| folder.join(path)).collect()))
    }

    fn run(
        &self,
        file: &Path,
        flags: &[String],
        folder: &Path,
        own: Vec<OsString>,
    ) -> Result<Vec<u8>, Error> {
        let mut arguments: Vec<OsString> =
            ["-O0"].iter().chain(OLD_STYLE).map(Into::into).collect();
        arguments.extend(["-isystem".into(), self.overlay.clone().into()]);
        arguments.extend(flags.iter().map(Into::into));
        arguments.extend(REQUIRED.iter().map(Into::into));
        arguments.extend(own.iter().cloned());
        arguments.extend(["-idirafter".into(), self.include.clone().into()]);
        arguments.push(file.into());
        // A seed can outlive the folder that it was found from.
        let folder = if folder.is_dir() {
            folder
        } else {
            Path::new("/")
        };
        arguments.extend([DECLARED_TYPES, VERIFY].map(Into::into));
        if source::is_cpp(file) && optimisation(flags) == 0 {
            for flag in MARK_TYPES {
                arguments.extend(["-Xclang", flag].map(Into::into));
            }
        }
        let mut copies = Vec::<Remap>::new();
        // The optimiser would be held up by the marks, and leaves no fields to tell apart.
        let mut marks = None;
        if optimisation(flags) == 0 || flags.iter().any(|flag| flag == NO_PASSES) {
            marks = Remap::marking_fields(file, folder);
        }
        let output = loop {
            let remaps = copies.iter().chain(&marks).flat_map(|remap| &remap.flags);
            let command = duct::cmd(&self.path, arguments.iter().chain(remaps)).dir(folder);
            let output =
                process::run(&command).map_err(|cause| ToolError::Run(self.path.clone(), cause))?;
            if output.status.success() {
                return Ok(output.stdout);
            }
            let has_types = arguments.iter().position(|word| word == DECLARED_TYPES);
            let errors = process::text(&output.stderr);
            if let Some(at) = has_types
                && (errors.contains(DECLARED_TYPES) || errors.contains("callee_type"))
            {
                arguments.drain(at..at + 2);
                continue;
            }
            if marks.take().is_some() {
                continue;
            }
            match Remap::as_utf8(&errors, folder) {
                Some(copy) if copies.iter().all(|old| old.name != copy.name) => copies.push(copy),
                _ => break output,
            }
        };
        let mut text = process::text(&output.stderr);
        // Flags that were meant for another compiler, as those of a compilation database often are.
        let mut known = flags.to_vec();
        known.retain(|flag| !refuses(&text, flag));
        if self.forgiving && known.len() < flags.len() {
            return self.run(file, &known, folder, own);
        }
        if text.contains("file not found") {
            text += "\nhelp: name the folder of that header with -I; clang's flags go after `--`";
        } else if output.status.code() != Some(1) {
            text += &format!("\n{} ended with {}", self.path.display(), output.status);
        }
        Err(Error::Compile {
            file: file.to_owned(),
            output: text,
        })
    }
}

/// Whether clang's errors say that it does not know a flag.
fn refuses(errors: &str, flag: &str) -> bool {
    let phrases = [
        "unknown argument:",
        "unknown argument",
        "unsupported option",
    ];
    let is_unknown = |words: &&str| errors.contains(&format!("{words} '{flag}'"));
    // Or it knows the flag, and not another compiler's value for it.
    let has_other_value = flag.split_once('=').is_some_and(|(name, value)| {
        errors.contains(&format!(
            "unsupported argument '{value}' to option '{name}='"
        )) || errors.contains(&format!("invalid value '{value}' in '{flag}'"))
    });
    phrases.iter().any(is_unknown) || has_other_value && !flag.starts_with("-std=")
}

/// Those of some flags that were meant for another compiler.
pub(crate) fn unknown_flags<'a>(
    recipe: &Recipe,
    flags: impl Iterator<Item = &'a String>,
) -> Result<Vec<String>, Error> {
    let path = tools::find_clang(recipe.compiler.as_deref())?;
    let flags = flags
        .filter(|flag| flag.starts_with("-f") || flag.starts_with("-m") || flag.starts_with("--"));
    let mut flags: Vec<String> = flags.unique().cloned().collect();
    if flags.is_empty() {
        return Ok(flags);
    }
    let nothing = ["-###", "-c", "-xc", "/dev/null"].map(String::from);
    let output = process::run(&duct::cmd(&path, flags.iter().chain(&nothing)))
        .map_err(|cause| ToolError::Run(path, cause))?;
    let errors = process::text(&output.stderr);
    flags.retain(|flag| refuses(&errors, flag));
    Ok(flags)
}

/// The level that the last `-O` asks for, from 0 to 2.
pub(crate) fn optimisation(flags: &[String]) -> u8 {
    match flags.iter().rev().find_map(|flag| flag.strip_prefix("-O")) {
        None | Some("0") => 0,
        Some("" | "1" | "g") => 1,
        Some(_) => 2,
    }
}

/// Compiles `file` with the recipe's compiler and flags, to be given to a later build as a source.
/// `extra` are flags that a build would drop, such as `-MD`. `out` is the output folder.
pub fn compile_to_bitcode(
    file: &Path,
    recipe: &Recipe,
    extra: &[String],
    out: &Path,
) -> Result<Vec<u8>, Error> {
    fs::metadata(file).map_err(Error::reading(file))?;
    let flags =
        Arguments::sort(&recipe.clang_args, &recipe.folder).for_compiling(source::is_cpp(file));
    let extra = extra.iter().map(Into::into).collect();
    Clang::find(recipe, &Cache::open(out)?)?.run(file, &flags, &recipe.folder, extra)
}
