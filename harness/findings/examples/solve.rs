//! Asks whether a seed's fault can still occur with a parameter below some bound.
//!
//! `cargo run -p ucsan-findings --example solve -- SEED size 8`

use std::error::Error;
use std::path::Path;

use ucsan_findings::{Builder, Seed, SeedSolver};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, parameter, bound] = &arguments[..] else {
        return Err("give a seed, a parameter and a number".into());
    };

    let seed = Seed::load(Path::new(path))?;
    let program = Builder::new("target/ucsan").build(seed.recipe())?.program;
    let seed = seed.bind(&program)?;
    let mut solver = SeedSolver::new(&seed);
    solver.keep_path()?;
    solver.add(solver.param(parameter)?.less(bound.parse::<i64>()?))?;
    match solver.solve()? {
        Some(edited) => print!("{}", edited.bind(&program)?.describe()),
        None => println!("on this path it cannot"),
    }
    Ok(())
}
