//! Times `cargo ucsan run` beside KLEE, on workloads whose every path both must finish.

mod engines;
mod measure;
mod workload;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use measure::Cost;
use workload::Workload;

/// Times cargo-ucsan beside KLEE with STP: one core each, compilation included, nothing cached
#[derive(Parser)]
#[command(bin_name = "./x bench")]
struct Cli {
    /// More folders of workloads, beside those in benches/workloads
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// An existing KLEE, built with STP
    #[arg(long, value_name = "PATH")]
    klee: Option<PathBuf>,
    /// The LLVM version of that KLEE, whose clang and llvm-link must be installed
    #[arg(long, value_name = "N", default_value_t = 14)]
    klee_llvm: u32,
    /// The cargo-ucsan to measure
    #[arg(long, value_name = "PATH")]
    ucsan: PathBuf,
    /// Only the workloads whose name contains this
    #[arg(
        long,
        value_name = "TEXT",
        default_value = "",
        hide_default_value = true
    )]
    filter: String,
    /// Run each engine this often, and take the median
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..))]
    repeat: u16,
    /// Compare processor time instead of elapsed time, on a machine that is busy
    #[arg(long)]
    cpu_time: bool,
}

fn main() -> ExitCode {
    match compare(&Cli::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

/// Whether both engines finished exactly the paths of every workload.
fn compare(cli: &Cli) -> Result<bool> {
    measure::keep_to_one_core()?;
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads");
    let mut exact = true;
    for folder in cli.folders.iter().chain([&own]) {
        let mut workloads = Workload::all_in(folder)?;
        workloads.retain(|workload| workload.name.contains(&cli.filter));
        if !workloads.is_empty() {
            println!("{}\n", folder.display());
            exact &= table(cli, &workloads);
        }
    }
    Ok(exact)
}

fn table(cli: &Cli, workloads: &[Workload]) -> bool {
    let seconds = |cost: &Cost| {
        let time = if cli.cpu_time {
            cost.processor
        } else {
            cost.elapsed
        };
        time.as_secs_f64()
    };
    let median = |run: &dyn Fn(&Path) -> Result<Cost>| {
        let once = |_| run(tempfile::tempdir()?.path());
        let mut costs = (0..cli.repeat).map(once).collect::<Result<Vec<_>>>()?;
        costs.sort_by(|a, b| seconds(a).total_cmp(&seconds(b)));
        anyhow::Ok(costs[costs.len() / 2])
    };
    println!("| Workload | Paths | ucsan, s | KLEE, s |  Ratio | ucsan, MB | KLEE, MB |");
    println!("|----------|------:|---------:|--------:|-------:|----------:|---------:|");
    let (mut ratios, mut problems) = (Vec::new(), Vec::new());
    for workload in workloads {
        let Workload { name, paths, .. } = workload;
        let mut measure = |run: &dyn Fn(&Path) -> Result<Cost>| {
            let note = |error| problems.push(format!("{name}: {error:#}"));
            median(run).map_err(note).ok()
        };
        let ours = measure(&|folder| engines::ucsan(&cli.ucsan, workload, folder));
        let theirs = (cli.klee.as_ref()).and_then(|klee| {
            measure(&|folder| engines::klee(klee, cli.klee_llvm, workload, folder))
        });
        let ratio = ours
            .zip(theirs)
            .map(|(ours, theirs)| seconds(&theirs) / seconds(&ours));
        ratios.extend(ratio);
        let time = |cost: Option<Cost>| cell(cost.as_ref().map(seconds), 2);
        let memory = |cost: Option<Cost>| cell(cost.map(|cost| cost.peak_bytes as f64 / 1e6), 0);
        println!(
            "| {name:<8} | {paths:>5} | {:>8} | {:>7} | {:>6} | {:>9} | {:>8} |",
            time(ours),
            time(theirs),
            cell(ratio, 1),
            memory(ours),
            memory(theirs)
        );
    }
    if ratios.len() == workloads.len() {
        let mean = geometric_mean(&ratios);
        println!("\nGeometric mean of the ratios: {mean:.1}");
    }
    println!();
    for problem in &problems {
        eprintln!("error: {problem}");
    }
    problems.is_empty()
}

fn cell(value: Option<f64>, decimals: usize) -> String {
    value.map_or("-".into(), |value| format!("{value:.decimals$}"))
}

fn geometric_mean(values: &[f64]) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}
