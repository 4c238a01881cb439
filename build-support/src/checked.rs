//! A C compiler whose programs have the checkers alone.
//!
//! Clang turns each source into unoptimised bitcode, the pass makes an ordinary object of that, and
//! clang links as it was asked to, with the runtime added.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use ucsan_pass::{Options, Purpose};
use ucsan_runtime::CHECK_OBJECT;

use crate::error::{Error, InputError, LinkError, ToolError};
use crate::remap::Remap;
use crate::{CompilerLine, Stage, clang, process, source, tools, units};

/// After the user's flags.
const TO_BITCODE: &[&str] = &[
    "-Qunused-arguments",
    "-fno-crash-diagnostics",
    "-fno-lto",
    "-g",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-fsanitize-address-use-after-scope",
    "-U_FORTIFY_SOURCE",
    // Distributions define it in this way, which the flag above does not undo.
    "-Wp,-U_FORTIFY_SOURCE",
    "-c",
    "-emit-llvm",
    "-o",
    "-",
];
/// A shared library finds the runtime in the executable.
const FORBID_UNDEFINED: &[&str] = &["-Wl,--no-undefined", "-Wl,-z,defs"];

/// One run of the compiler.
pub struct CheckedBuild {
    clang: PathBuf,
    line: CompilerLine,
    /// The words that are for clang.
    words: Vec<String>,
    uninitialised: bool,
    field_bounds: bool,
    leaks: bool,
}

impl CheckedBuild {
    pub fn new(words: &[String]) -> Result<Self, Error> {
        let mut words = crate::driver::expand(words)?;
        let mut take = |flag: &str| words.extract_if(.., |word| word == flag).count() > 0;
        let uninitialised = take("--uninitialised") | take("--uninitialized");
        let leaks = take("--leaks");
        let field_bounds = !take("--no-field-bounds");
        let line = CompilerLine::parse(&words)?;
        Ok(Self {
            clang: tools::find_clang(None)?,
            line,
            words,
            uninitialised,
            field_bounds,
            leaks,
        })
    }

    /// The command that does all the work, if that is clang's own: preprocessing, precompiling a
    /// header, or a question.
    pub fn for_clang(&self) -> Option<(&Path, &[String])> {
        let is_clangs = self.line.stage == Stage::Other || self.precompiles_headers();
        is_clangs.then_some((&self.clang, &self.words))
    }

    fn precompiles_headers(&self) -> bool {
        let is_header = |input: &PathBuf| {
            let extension = input.extension().and_then(|extension| extension.to_str());
            matches!(extension, Some("h" | "hh" | "hpp" | "hxx"))
        };
        let mut words = self.words.iter();
        let language = words.find_map(|word| word.strip_prefix("-x"));
        match language {
            Some("") => words.next().is_some_and(|name| name.ends_with("-header")),
            Some(name) => name.ends_with("-header"),
            None => self.line.inputs.iter().all(is_header),
        }
    }

    /// Compiles and links. `warn` is given what the tools print when they succeed.
    pub fn run(&self, colour: bool, warn: &mut dyn FnMut(&str)) -> Result<(), Error> {
        let scratch = tempfile::tempdir()
            .map_err(|cause| ToolError::TemporaryFolder(std::env::temp_dir(), cause))?;
        let mut tools = Tools {
            clang: &self.clang,
            colour,
            warn,
        };
        let mut link_words = Vec::new();
        let (mut inputs, mut language) = (self.line.positions.iter().peekable(), None);
        // Libraries count only for what precedes them, so the order stays.
        let mut words = self.words.iter().enumerate();
        while let Some((at, word)) = words.next() {
            if let Some(mut name) = word.strip_prefix("-x") {
                if name.is_empty() {
                    name = words.next().map_or("", |next| next.1);
                }
                language = Some(name).filter(|name| *name != "none");
            } else if inputs.next_if_eq(&&at).is_some() {
                let made = scratch.path().join(format!("{at}.o"));
                let object = self.compile(&mut tools, word.as_ref(), language, made)?;
                link_words.push(object.into());
            } else {
                link_words.push(word.into());
            }
        }
        match self.line.stage {
            Stage::Link => self.link(&mut tools, link_words, scratch.path()),
            _ => Ok(()),
        }
    }

    /// Names the files of `--coverage` as clang would, which here writes to its standard output.
    fn coverage_flags(&self, input: &Path, object: &Path) -> Vec<OsString> {
        let mut stem = object.to_owned();
        if self.line.stage == Stage::Link {
            let mut name = OsString::from(self.line.output.as_deref().unwrap_or("a".as_ref()));
            name.push("-");
            name.push(input.file_name().unwrap_or_default());
            stem = name.into();
        }
        let stem = std::path::absolute(&stem).unwrap_or(stem);
        let mut flags = Vec::new();
        for (asked_by, option, extension) in [
            ("-ftest-coverage", "-coverage-notes-file=", "gcno"),
            ("-fprofile-arcs", "-coverage-data-file=", "gcda"),
        ] {
            if self
                .line
                .flags
                .iter()
                .any(|flag| flag == "--coverage" || flag == asked_by)
            {
                let mut word = OsString::from(option);
                word.push(stem.with_extension(extension));
                flags.extend(["-Xclang".into(), word]);
            }
        }
        flags
    }

    /// Returns what the linker is to be given for an input. `made` is where its object can go.
    fn compile(
        &self,
        tools: &mut Tools<'_>,
        input: &Path,
        language: Option<&str>,
        made: PathBuf,
    ) -> Result<PathBuf, Error> {
        let is_source = language.map_or(source::is_c(input) || source::is_cpp(input), |name| {
            matches!(name, "c" | "c++" | "cpp-output" | "c++-cpp-output")
        });
        let links = self.line.stage == Stage::Link;
        if links && !is_source && language.is_none() {
            return Ok(input.to_owned());
        }
        let named = self.line.object_of(input);
        let flags = [self.line.flags.clone(), self.line.dependency_flags(&named)].concat();
        let mut words: Vec<OsString> = flags.iter().map(Into::into).collect();
        words.extend(["-x", language.unwrap_or("none")].map(Into::into));
        words.push(input.into());
        let coverage = self.coverage_flags(input, &named);
        let object = if links { made } else { named };
        let failed = |output| Error::Compile {
            file: input.to_owned(),
            output,
        };
        if !is_source {
            words.extend(["-Qunused-arguments".into(), "-c".into()]);
            if links || self.line.output.is_some() {
                words.extend(["-o".into(), object.clone().into()]);
            }
            return tools.clang(&words)?.map(|_| object).map_err(failed);
        }
        // First, so that the user's flags can undo it.
        words.insert(0, "-D_GLIBCXX_ASSERTIONS".into());
        words.extend(TO_BITCODE.iter().map(Into::into));
        words.extend(coverage);
        let bitcode = if self.field_bounds
            && let Some(marks) = Remap::marking_fields(input, Path::new(""))
            && let Ok(bitcode) = tools.clang(&[&words, &marks.flags[..]].concat())?
        {
            bitcode
        } else {
            tools.clang(&words)?.map_err(failed)?
        };
        let options = Options {
            purpose: Purpose::Check {
                uninitialised: self.uninitialised,
                lines_only: !self.line.flags.iter().any(|flag| flag.starts_with("-g")),
            },
            unit_id: 0,
            is_model: false,
            optimisation: clang::optimisation(&self.line.flags),
            field_bounds: self.field_bounds,
        };
        let bytes = units::instrument(input, &options, &bitcode)?.object;
        // Probes of the compiler write to /dev/null, which must stay what it is.
        let is_special = object.exists() && !object.is_file();
        let written = if is_special {
            fs::write(&object, bytes)
        } else {
            ucsan_model::files::write_atomic(&object, &bytes)
        };
        written.map_err(|cause| InputError::WriteObject(object.clone(), cause))?;
        Ok(object)
    }

    fn link(
        &self,
        tools: &mut Tools<'_>,
        mut words: Vec<OsString>,
        scratch: &Path,
    ) -> Result<(), Error> {
        let has = |flags: &[&str]| self.line.flags.iter().any(|flag| flags.contains(&&**flag));
        if has(&["-static", "--static", "-static-pie"]) {
            return Err(InputError::StaticLink.into());
        }
        if has(&["-shared", "--shared", "-r"]) {
            words.retain(|word| !FORBID_UNDEFINED.iter().any(|flag| word == flag));
        } else {
            let runtime = scratch.join("runtime.o");
            fs::write(&runtime, CHECK_OBJECT).map_err(Error::writing(&runtime))?;
            // Last, since its allocator is weak and would keep the program's own in its archive.
            words.push(runtime.into());
            words.push("-Wl,--export-dynamic-symbol=__ucsan_*".into());
            if self.leaks {
                words.push("-Wl,--defsym=__ucsan_finds_leaks=__ucsan_report".into());
            }
        }
        words.push("-Qunused-arguments".into());
        let linked = tools.clang(&words)?;
        linked.map_err(|output| LinkError::Clang { output })?;
        Ok(())
    }
}

struct Tools<'a> {
    clang: &'a Path,
    colour: bool,
    warn: &'a mut dyn FnMut(&str),
}

impl Tools<'_> {
    /// What clang writes to its standard output, or else its errors.
    fn clang(&mut self, words: &[OsString]) -> Result<Result<Vec<u8>, String>, Error> {
        let colour = self.colour.then(|| "-fcolor-diagnostics".into());
        let output = process::run_with_input(&duct::cmd(self.clang, colour.iter().chain(words)))
            .map_err(|cause| ToolError::Run(self.clang.into(), cause))?;
        if !output.status.success() {
            return Ok(Err(process::text(&output.stderr)));
        }
        (self.warn)(&String::from_utf8_lossy(&output.stderr));
        Ok(Ok(output.stdout))
    }
}
