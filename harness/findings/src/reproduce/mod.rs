//! A stand-alone C or C++ program that shows a finding to a stock sanitizer.
//!
//! It includes the entry's source file, which reaches static functions. Stubs take their linker
//! names from `asm` labels, so they never clash with the source's own declarations.

mod call;
mod command;
mod confirm;
mod containers;
mod input;
mod rust;
mod streams;
mod stubs;
mod syntax;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use ucsan_build::Recipe;
use ucsan_explorer::{Task, Witness};
use ucsan_model::Program;

use crate::view::View;
use crate::{Confirmation, Error, Finding};
use command::Build;
use confirm::Sanitizer;
use syntax::comment;

/// The diagnostics that clang has made errors of, and that old C relies on.
const LENIENCE: &[&str] = &[
    "implicit-function-declaration",
    "implicit-int",
    "incompatible-pointer-types",
    "int-conversion",
    "return-mismatch",
];

/// Made by [`BoundSeed::reproducer`](crate::BoundSeed::reproducer).
#[derive(Clone, Debug)]
pub struct Reproducer {
    path: PathBuf,
    text: String,
    command: String,
    /// Of the program, which it must not replace.
    sources: Vec<PathBuf>,
    caveats: BTreeSet<String>,
    native: Option<Native>,
}

/// One in C or C++.
#[derive(Clone, Debug)]
struct Native {
    path: PathBuf,
    text: String,
    build: Build,
    sanitizer: Sanitizer,
    caveats: BTreeSet<String>,
}

/// The parts of the program, as they are gathered.
#[derive(Default)]
struct Parts {
    /// Storage and prototypes.
    declarations: Vec<String>,
    stubs: Vec<String>,
    /// The statements that build the input and call the entry.
    body: Vec<String>,
    /// What the program cannot do as the explored run did.
    caveats: BTreeSet<String>,
}

impl Reproducer {
    /// `finding` is none for a run without a fault.
    pub(crate) fn new(
        (program, task, recipe): (&Program, &Task, &Recipe),
        witness: &Witness,
        finding: Option<&Finding>,
        path: &Path,
    ) -> Result<Self, Error> {
        if let Some(call) = crate::rust::Call::of(program, task.entry, &witness.input) {
            let subject = (program, task.entry, recipe);
            return Ok(rust::reproducer(subject, &call, witness, finding, path));
        }
        let native = Native::new((program, task, recipe), witness, finding, path)?;
        Ok(Self {
            path: path.to_owned(),
            text: native.text.clone(),
            command: native.command(),
            sources: native.build.all_sources.clone(),
            caveats: native.caveats.clone(),
            native: Some(native),
        })
    }

    /// Builds it, and runs it confined unless `unconfined` is set.
    pub(crate) fn confirm(&self, finding: &Finding, unconfined: bool) -> Confirmation {
        match &self.native {
            Some(native) => native.confirm(finding, unconfined),
            None => Confirmation {
                confirmed: false,
                text: "not confirmed: stable Rust has no sanitizer; run the reproducer under Miri"
                    .into(),
            },
        }
    }

    /// The source text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The shell command that builds it, in the folder where it is saved.
    pub fn command(&self) -> String {
        self.command.clone()
    }

    /// Where it may behave otherwise than the explored run did, as sentences.
    pub fn caveats(&self) -> impl Iterator<Item = &str> {
        self.caveats.iter().map(String::as_str)
    }

    /// Writes it, unless that would replace one of the program's sources.
    pub fn save(&self) -> Result<(), Error> {
        let real = self.path.canonicalize().ok();
        if real.is_some() && self.sources.iter().any(|s| s.canonicalize().ok() == real) {
            let path = self.path.display();
            return Err(Error::Input(format!(
                "{path} is a source of the program; choose another name"
            )));
        }
        ucsan_model::files::write_atomic(&self.path, self.text.as_bytes())
            .map_err(Error::writing(&self.path))
    }
}

impl Native {
    fn new(
        (program, task, recipe): (&Program, &Task, &Recipe),
        witness: &Witness,
        finding: Option<&Finding>,
        path: &Path,
    ) -> Result<Self, Error> {
        let view = View::new(program, task.entry, &witness.input);
        let build = Build::new(program, task.entry, recipe)?;
        let sanitizer = Sanitizer::of(witness);
        let mut parts = Parts::default();
        stubs::write(&mut parts, &view, task, witness, &build);
        input::write(&mut parts, &view, task.entry, witness, &build);
        let mut reproducer = Self {
            path: path.to_owned(),
            text: String::new(),
            build,
            sanitizer,
            caveats: std::mem::take(&mut parts.caveats),
        };
        let has_main = program.definition_of("main");
        let has_main = has_main.is_some_and(|id| reproducer.build.units.contains(&id.unit()));
        reproducer.text = reproducer.heading(finding) + &reproducer.code(&parts, has_main)?;
        Ok(reproducer)
    }

    /// The shell command that builds it, in the folder where it is saved.
    fn command(&self) -> String {
        let name = Path::new(self.path.file_name().unwrap_or_default());
        let mut words = vec![self.build.driver().to_owned()];
        words.extend(self.build.arguments(self.sanitizer.flags(), name));
        let words: Vec<String> = words
            .iter()
            .map(|word| crate::render::quoted(word))
            .collect();
        words.join(" ")
    }

    fn caveats(&self) -> impl Iterator<Item = &str> {
        self.caveats.iter().map(String::as_str)
    }

    fn heading(&self, finding: Option<&Finding>) -> String {
        let mut lines = vec![match finding {
            Some(finding) => {
                let headline = crate::render::text::headline(finding);
                comment(&format!("{headline} at {}", finding.place))
            }
            None => "An input on which no fault occurs.".into(),
        }];
        // Each `*` of the command is inside single quotes, where two more change nothing.
        let command = self.command().replace("*/", "*''/").replace("/*", "/''*");
        let command = crate::render::printable(&command);
        lines.extend([
            String::new(),
            format!("    {command} && ./a.out"),
            String::new(),
        ]);
        lines.push("To try another copy of the source, add -DREPRO_SOURCE='\"path\"'.".into());
        lines.push("If it uses new symbols, add the files or libraries that define them.".into());
        let blind = self.sanitizer.blindness().filter(|_| finding.is_some());
        lines.extend(
            blind
                .into_iter()
                .chain(self.caveats())
                .map(|text| comment(&format!("Note: {text}."))),
        );
        let lines: Vec<String> = lines
            .iter()
            .map(|line| format!(" * {line}").trim_end().into())
            .collect();
        format!("/{}\n */\n", lines.join("\n").trim_start())
    }

    fn code(&self, parts: &Parts, has_main: bool) -> Result<String, Error> {
        let build = &self.build;
        let mut lines = vec![String::new()];
        if !build.cpp {
            let ignore = |name| format!("#pragma clang diagnostic ignored \"-W{name}\"");
            lines.extend(LENIENCE.iter().map(ignore));
        }
        lines.extend(build.defines.iter().cloned());
        lines.push(format!(
            "#ifdef REPRO_SOURCE\n#include REPRO_SOURCE\n#else\n#include {}\n#endif\n\
             #pragma clang diagnostic ignored \"-Weverything\"\n",
            syntax::header_name(&build.source)?
        ));
        let body = parts
            .body
            .iter()
            .map(|statement| format!("    {statement}\n"));
        let (body, options) = (body.collect::<String>(), self.sanitizer.options());
        let start = match (has_main, build.cpp) {
            (false, _) => "int main(void) {\n    repro_run();\n    repro_finish();\n}",
            (true, false) => {
                "/* The program has a main of its own, which is never reached. */\n\
                 __attribute__((constructor)) static void repro_main(void) {\n    \
                 repro_run();\n    repro_finish();\n}"
            }
            (true, true) => {
                "/* The program has a main of its own, which is never reached. */\n\
                 static int repro_main = (repro_run(), repro_finish(), 0);"
            }
        };
        let rest = [
            parts.declarations.join("\n"),
            parts.stubs.join("\n"),
            format!("static void repro_run(void) {{\n{body}}}"),
            start.into(),
            options,
        ];
        let rest: Vec<String> = rest.into_iter().filter(|part| !part.is_empty()).collect();
        let rest = rest.join("\n\n");
        lines.extend([syntax::helpers_for(&rest), rest]);
        Ok(lines.join("\n") + "\n")
    }
}
