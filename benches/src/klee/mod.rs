//! Times `cargo ucsan run` beside KLEE, on workloads whose every path both must finish.

mod engines;
mod workload;

use std::path::Path;

use anyhow::Result;

use crate::cli::Cli;
use crate::figures::{cell, geometric_mean};
use crate::measure::{self, Cost};
use workload::Workload;

/// Whether both engines finished exactly the paths of every workload.
pub fn compare(cli: &Cli) -> Result<bool> {
    measure::keep_to_one_core()?;
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads");
    let mut exact = true;
    for folder in cli.folders.iter().chain([&own]) {
        let mut workloads = Workload::all_in(folder)?;
        workloads.retain(|workload| cli.wants(&workload.name));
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
        let mut costs = (0..cli.repeat.unwrap_or(1))
            .map(once)
            .collect::<Result<Vec<_>>>()?;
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
