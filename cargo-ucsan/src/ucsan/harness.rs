//! `cargo ucsan harness`.

use std::path::PathBuf;
use std::time::Duration;

use ucsan_model::stored;
use ucsan_model::words::{count, quoted};
use ucsan_pipeline::Error;
use ucsan_pipeline::scan::Scan;

use super::context::Context;
use super::flags::{SearchFlags, SurveyFlags};
use crate::shell::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan harness -o fuzz src/*.c --public include -- -Iinclude
  cargo ucsan harness -o fuzz --compile-commands build --time 2m

The harness makes the calls that searches have found useful, and a scan's count too.";

const USUAL_TIME: Duration = Duration::from_secs(20);

/// Write a libFuzzer harness for a C or C++ library, with a corpus
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("time", |arg| arg.help("How long to search for calls first [default: 20s]")))]
pub(super) struct Harness {
    /// The folder for the harness, its corpus and its build script
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    survey: SurveyFlags,
    /// Also learn contracts, call orders and first inputs from the project's tests and examples
    #[arg(long)]
    tests: bool,
    #[command(flatten)]
    search: SearchFlags,
}

impl Harness {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let options = self.search.options();
        let (library, harness) = context.with_pipeline(|pipeline| -> Result<_, Failure> {
            let survey = self.survey.survey(pipeline, self.search.no_field_bounds)?;
            let libraries = Scan::new(*pipeline, &survey, &options)?.libraries()?;
            let [mut library] = <[_; 1]>::try_from(libraries).map_err(|_| {
                Failure::usage("these sources are several libraries; name one with -p, or its headers with --public")
            })?;
            let harness = library.harness(pipeline, options.time.unwrap_or(USUAL_TIME), self.tests)?;
            Ok((library, harness))
        })?;
        if harness.corpus.is_empty() {
            return Err(Failure::usage(
                "no call takes data that a fuzzer could give, but for those that free or keep an object or need a file; \
                 `cargo ucsan contracts` shows what each takes",
            ));
        }
        let (variable, clang, name) = if library.api.cpp {
            ("CXX", "clang++", "harness.cpp")
        } else {
            ("CC", "clang", "harness.c")
        };
        // Debian's package of one version has no plain `clang`.
        let numbered = format!("{clang}-{}", ucsan_build::LLVM_VERSION);
        let compiler = format!("${{{variable}:-$(command -v {numbered} || echo {clang})}}");
        let arguments = library
            .build_arguments()?
            .iter()
            .map(|word| quoted(word))
            .collect::<Vec<_>>()
            .join(" ");
        let script = format!(
            "#!/bin/sh\n# Builds the fuzzer. Then run: ./harness corpus\ncd \"$(dirname \"$0\")\" || exit\n\
             exec \"{compiler}\" -g -O1 -w -fsanitize=fuzzer,address -Dmain=unused_main -o harness {name} {arguments}\n"
        );
        let write = |name: &str, bytes: &[u8]| {
            stored::write(&self.output.join(name), Ok(bytes)).map_err(Error::from)
        };
        write(name, harness.text.as_bytes())?;
        write("build.sh", script.as_bytes())?;
        for (index, input) in harness.corpus.iter().enumerate() {
            write(&format!("corpus/{index:05}"), input)?;
        }
        let inputs = count(harness.corpus.len(), "input");
        let folder = quoted(&self.output.to_string_lossy());
        context.console.status(
            "Wrote",
            format!("{name} and {inputs} to {folder}; build and run it with"),
        );
        context.console.print(&format!(
            "sh {folder}/build.sh && {folder}/harness {folder}/corpus"
        ))?;
        Ok(Status::Clean)
    }
}
