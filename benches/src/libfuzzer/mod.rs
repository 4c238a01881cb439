//! Gives libFuzzer and each of our engines the same harness and time, and compares what they cover.

mod coverage;
mod results;
mod trial;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::cli::{Cli, Engine};
use crate::library::Library;
use crate::measure::on_own_cores;
use coverage::Replayer;
use results::{Outcome, Results};
use trial::Trial;

/// A library, built for each engine and for counting branches.
struct Subject<'a> {
    library: &'a Library,
    folder: PathBuf,
    of_harness: Replayer<'a>,
    /// If a scan takes part.
    of_programs: Option<Replayer<'a>>,
}

struct Job<'a> {
    subject: &'a Subject<'a>,
    engine: Engine,
    round: u16,
}

/// Whether every trial ran. A target that is missed is printed, and is no failure.
pub fn compare(cli: &Cli) -> Result<bool> {
    let libraries = Library::chosen(cli, "libraries")?;
    let parent = cli.keep.clone().unwrap_or_else(std::env::temp_dir);
    fs::create_dir_all(&parent).with_context(|| format!("cannot make {}", parent.display()))?;
    let work = tempfile::Builder::new()
        .prefix("bench-")
        .disable_cleanup(cli.keep.is_some())
        .tempdir_in(parent)?;
    eprintln!("Working in {}", work.path().display());

    let cores = cli.jobs.into();
    let built = on_own_cores(cores, &Vec::from_iter(&libraries), |&library| {
        eprintln!("Building {}", library.name);
        let subject = build(cli, library, work.path().join(&library.name));
        subject.with_context(|| library.name.clone())
    })?;
    let subjects = successes(built);

    // The engines take turns, so that a change in the machine's load falls on all alike.
    let mut jobs = Vec::new();
    for round in 1..=cli.repeat.unwrap_or(3) {
        for subject in &subjects {
            jobs.extend(cli.engines.iter().map(|&engine| Job {
                subject,
                engine,
                round,
            }));
        }
    }
    let outcomes = successes(on_own_cores(cores, &jobs, |job| {
        let name = &job.subject.library.name;
        let title = format!("{name}, {}, round {}", job.engine.name(), job.round);
        run(cli, job, &title).context(title)
    })?);

    let all_ran = subjects.len() == libraries.len() && outcomes.len() == jobs.len();
    let names = libraries.iter().map(|library| library.name.clone());
    print!(
        "{}",
        Results {
            libraries: names.collect(),
            outcomes
        }
    );
    Ok(all_ran)
}

/// Prints the errors, so that one failure does not cost the figures of a long run.
fn successes<T>(results: Vec<Result<T>>) -> Vec<T> {
    let print = |error| eprintln!("error: {error:#}");
    let results = results.into_iter();
    results
        .filter_map(|result| result.map_err(print).ok())
        .collect()
}

fn build<'a>(cli: &'a Cli, library: &'a Library, folder: PathBuf) -> Result<Subject<'a>> {
    fs::create_dir(&folder)?;
    for &engine in &cli.engines {
        Trial::new(cli, library, &folder, engine, 0)?.build()?;
    }
    let of_programs = || Replayer::of_programs(cli, library, &folder, &Trial::driver(&folder)?);
    Ok(Subject {
        library,
        of_harness: Replayer::of_harness(cli, library, &folder)?,
        of_programs: cli
            .engines
            .contains(&Engine::Scan)
            .then(of_programs)
            .transpose()?,
        folder,
    })
}

fn run(cli: &Cli, job: &Job, title: &str) -> Result<Outcome> {
    let Subject {
        library,
        folder,
        of_harness,
        of_programs,
    } = job.subject;
    let trial = Trial::new(cli, library, folder, job.engine, job.round)?;
    let effort = trial.run()?;
    let replayer = match of_programs {
        Some(own) if job.engine == Engine::Scan => own,
        _ => of_harness,
    };
    let replay = replayer.replay(&trial.corpus)?;
    eprintln!(
        "{title}: {} of {} branches from {} files ({} failed); {} inputs, {} restarts, {:.1} s in all",
        replay.covered,
        replay.branches,
        replay.files,
        replay.failed,
        effort.inputs,
        effort.restarts,
        effort.elapsed.as_secs_f64(),
    );
    Ok(Outcome {
        library: library.name.clone(),
        engine: job.engine,
        branches: replay.covered as f64,
        rate: effort.inputs as f64 / f64::from(cli.time),
    })
}
