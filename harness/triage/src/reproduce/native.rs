//! A stand-alone C or C++ program that shows a finding to a stock sanitizer.
//!
//! It includes the entry's source file, which reaches static functions. Stubs take their linker
//! names from `asm` labels, so they never clash with the source's own declarations.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use ucsan_model::Finding;
use ucsan_model::words::{printable, quoted};
use ucsan_seeds::view::View;

use super::command::Build;
use super::parts::{Parts, Run};
use super::sanitizer::Sanitizer;
use super::syntax::{self, comment};
use super::{input, stubs};
use crate::error::Error;

/// The diagnostics that clang has made errors of, and that old C relies on.
const LENIENCE: &[&str] = &[
    "implicit-function-declaration",
    "implicit-int",
    "incompatible-pointer-types",
    "int-conversion",
    "return-mismatch",
];

#[derive(Clone, Debug)]
pub(super) struct Native {
    path: PathBuf,
    pub text: String,
    pub build: Build,
    pub sanitizer: Sanitizer,
    pub caveats: BTreeSet<String>,
}

impl Native {
    /// `finding` is none for a run without a fault.
    pub fn new(run: Run<'_>, finding: Option<&Finding>, path: &Path) -> Result<Self, Error> {
        let view = View::new(run.program, run.task.entry, &run.witness.input);
        let build = Build::new(run.program, view.entry, run.recipe)?;
        let mut parts = Parts::default();
        stubs::write(&mut parts, &view, run, &build);
        input::write(&mut parts, &view, run.witness, &build);
        let mut reproducer = Self {
            path: path.to_owned(),
            text: String::new(),
            build,
            sanitizer: Sanitizer::of(run.witness),
            caveats: std::mem::take(&mut parts.caveats),
        };
        let has_main = run.program.definition_of("main");
        let has_main = has_main.is_some_and(|id| reproducer.build.units.contains(&id.unit()));
        reproducer.text = reproducer.heading(finding) + &reproducer.code(&parts, has_main)?;
        Ok(reproducer)
    }

    /// The shell command that builds it, in the folder where it is saved.
    pub fn command(&self) -> String {
        let name = Path::new(self.path.file_name().unwrap_or_default());
        let mut words = vec![self.build.driver().to_owned()];
        words.extend(self.build.arguments(self.sanitizer.flags(), name));
        words.iter().map(|word| quoted(word)).join(" ")
    }

    pub fn caveats(&self) -> impl Iterator<Item = &str> {
        self.caveats.iter().map(String::as_str)
    }

    fn heading(&self, finding: Option<&Finding>) -> String {
        let title = match finding {
            Some(finding) => comment(&format!("{} at {}", finding.headline(), finding.place)),
            None => "An input on which no fault occurs.".into(),
        };
        // Each `*` of the command is inside single quotes, where two more change nothing.
        let command = printable(&self.command().replace("*/", "*''/").replace("/*", "/''*"));
        let mut text = format!(
            "{title}\n\n    {command} && ./a.out\n\n\
             To try another copy of the source, add -DREPRO_SOURCE='\"path\"'.\n\
             If it uses new symbols, add the files or libraries that define them.\n"
        );
        let blind = finding.and(self.sanitizer.blindness());
        for note in blind.into_iter().chain(self.caveats()) {
            text += &format!("Note: {}.\n", comment(note));
        }
        let starred = |line| format!(" * {line}").trim_end().to_owned();
        format!(
            "/{}\n */\n",
            text.lines().map(starred).join("\n").trim_start()
        )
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
        let body = syntax::indented(&parts.body);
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
            self.sanitizer.options(),
        ];
        let rest = rest.iter().filter(|part| !part.is_empty()).join("\n\n");
        lines.extend([syntax::helpers_for(&rest), rest]);
        Ok(lines.join("\n") + "\n")
    }
}
