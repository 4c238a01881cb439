//! Explores one function and prints its findings.
//!
//! `cargo run -p ucsan-findings --example explore -- examples/record.c record_parse`

use std::error::Error;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ucsan_findings::{Event, Manager, Recipe};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let (file, entry) =
        (arguments.next().zip(arguments.next())).ok_or("give a file and a function")?;

    let recipe = Recipe::new(&std::env::current_dir()?, [file]);
    let mut manager = Manager::new(recipe, &entry, Path::new("target/ucsan"))?;
    manager.task.budget = Duration::from_secs(5);
    let report = manager.run_with(&AtomicBool::new(false), |event| {
        if let Event::Found(finding) = event {
            eprintln!("found {} at {}", finding.kind, finding.place);
        }
    })?;
    for finding in &report.findings {
        let seed = finding.seed.display();
        println!("{} ({}): {seed}", finding.message, finding.confidence);
    }
    Ok(())
}
