//! `cargo ucsan seed`, and the opening of a seed for `replay`.

use std::path::{Path, PathBuf};

use ucsan_model::Program;
use ucsan_seeds::{BoundSeed, Seed, SeedSolver, describe};
use ucsan_testsuite::Suite;

use super::context::Context;
use super::flags::parse_run_line;
use crate::shell::{Failure, Status};

const EXAMPLES: &str = "\
Examples:
  cargo ucsan seed report bug.seed
  cargo ucsan seed solve bug.seed --where 't->left->slot == 2' -o edited.seed
  cargo ucsan seed solve bug.seed --keep-path --where 'len < 100' -o small.seed
  cargo ucsan seed reproduce bug.seed -o repro.c";

/// Decode a seed, edit it, or turn it into a stand-alone program
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct SeedCommand {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the entry, the types and every object of the input
    Report {
        seed: PathBuf,
        #[arg(long, default_value = "text", value_parser = ["text", "json"])]
        format: String,
    },
    /// Write the nearest input that satisfies some C expressions, without running the program
    #[command(
        after_help = "The exit code is 1, and nothing is written, if no input satisfies them."
    )]
    Solve {
        seed: PathBuf,
        /// C expressions over parameters, fields, globals, and results such as `get_len()` or `result(0)`
        #[arg(long = "where", value_name = "EXPR", required = true, num_args = 1..)]
        constraints: Vec<String>,
        /// Also keep to the seed's path, to ask whether it can still fail
        #[arg(long)]
        keep_path: bool,
        /// Where to put the new seed
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Write a program that shows the finding to a stock sanitizer
    Reproduce {
        seed: PathBuf,
        /// Where to put the program
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// Run the seed without confinement, where the kernel refuses it
        #[arg(long)]
        no_confine: bool,
    },
}

impl SeedCommand {
    pub fn execute(self, context: &Context) -> Result<Status, Failure> {
        let (Action::Report { seed: path, .. }
        | Action::Solve { seed: path, .. }
        | Action::Reproduce { seed: path, .. }) = &self.action;
        with_seed(context, path, |seed| self.act(context, path, seed))
    }

    fn act(
        &self,
        context: &Context,
        path: &Path,
        mut seed: BoundSeed<'_>,
    ) -> Result<Status, Failure> {
        let console = &context.console;
        match &self.action {
            Action::Report { format, .. } if format == "json" => {
                console.print(&describe(&seed).to_json())?
            }
            Action::Report { .. } if let Some(program) = &seed.seed.program => {
                console.print(&program.text)?
            }
            Action::Solve { .. } if seed.seed.program.is_some() => {
                return Err(Failure::usage(
                    "this seed holds a program of calls, and no input to solve for; edit its reproducer",
                ));
            }
            Action::Report { .. } => console.print(&describe(&seed).to_string())?,
            Action::Solve {
                constraints,
                keep_path,
                output,
                ..
            } => {
                return solve(context, &seed, constraints, *keep_path, output);
            }
            Action::Reproduce {
                output, no_confine, ..
            } => {
                if output
                    .canonicalize()
                    .is_ok_and(|real| path.canonicalize().is_ok_and(|seed| seed == real))
                {
                    return Err(Failure::usage(
                        "-o names the seed itself; choose another name",
                    ));
                }
                seed.task.switches.unconfined = *no_confine;
                let reproducer = ucsan_triage::reproducer(&seed, output)?;
                reproducer.save()?;
                reproducer
                    .caveats
                    .iter()
                    .for_each(|caveat| console.warn(caveat));
                console.status(
                    "Wrote",
                    format!("{}; in its folder, build it with", output.display()),
                );
                console.print(&reproducer.command)?;
            }
        }
        Ok(Status::Clean)
    }
}

fn solve(
    context: &Context,
    seed: &BoundSeed<'_>,
    constraints: &[String],
    keep_path: bool,
    output: &Path,
) -> Result<Status, Failure> {
    let mut solver = SeedSolver::new(seed);
    if keep_path {
        solver.keep_path()?;
    }
    for text in constraints {
        let shown: String = text
            .chars()
            .take(80)
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();
        (text.parse().and_then(|constraint| solver.add(constraint)))
            .map_err(|error| Failure::usage(format!("in `{shown}`: {error}")))?;
    }
    if solver.save(output)?.is_none() {
        let among = if keep_path {
            "no input on the seed's path"
        } else {
            "no input"
        };
        context.console.print(&format!(
            "unsatisfiable: {among} meets the constraints; nothing was written"
        ))?;
        return Ok(Status::Findings);
    }
    context.console.status("Wrote", output.display());
    Ok(Status::Clean)
}

/// Reads a seed, and builds its program from the sources as they are now.
fn open(context: &Context, path: &Path) -> Result<(Seed, Program), Failure> {
    let mut seed = Seed::load(path)?;
    if let Some(name) = &seed.recipe.bundled {
        let unpacked = Suite::bundled(&context.out, parse_run_line)
            .test(name)?
            .target
            .recipe;
        seed.recipe.sources = unpacked.sources;
        seed.recipe.folder = unpacked.folder;
    }
    let saved_in = seed.recipe.folder.clone();
    seed.relocate(&path.canonicalize().unwrap_or_default())?;
    if seed.recipe.folder != saved_in {
        let (now, then) = (seed.recipe.folder.display(), saved_in.display());
        context.console.note(format!(
            "building the sources in {now}, not those in {then}"
        ));
    }
    let build = |seed: &Seed| {
        context.with_pipeline(|pipeline| {
            pipeline.with_builder(|builder| {
                builder.caller.clone_from(&seed.program);
                builder.keep_going = seed.program.is_some();
                builder.build(&seed.recipe)
            })
        })
    };
    let mut built = build(&seed)?;
    // A scan leaves out a Rust function that a fix has made safe.
    if seed.ask_for_entry(&built.program) {
        built = build(&seed)?;
    }
    Ok((seed, built.program))
}

/// Gives `work` the seed at `path`, bound to its program.
pub(super) fn with_seed(
    context: &Context,
    path: &Path,
    work: impl FnOnce(BoundSeed<'_>) -> Result<Status, Failure>,
) -> Result<Status, Failure> {
    let console = &context.console;
    let (seed, program) = open(context, path)?;
    let bound = seed.bind(&program)?;
    for change in &bound.changes {
        console.note(change);
    }
    let status = work(bound);
    // Debug information is read on demand, so its problems are known only now.
    for problem in program.debug_info_problems() {
        console.warn(problem);
    }
    status
}
