//! What `cargo ucsan cc` costs beside AddressSanitizer, in compiling and in running whole programs.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cli::Cli;
use crate::figures::{cell, geometric_mean, median, table};
use crate::library::Library;
use crate::measure::{Cost, on_own_cores};

const HEADINGS: [&str; 9] = [
    "Program",
    "Compiling: ASan, s",
    "ucsan / ASan",
    "Running: native, s",
    "ucsan / native",
    "ASan / native",
    "Memory: native, MB",
    "ucsan / native",
    "ASan / native",
];

/// One build of a program, and what its runs have cost.
struct Build {
    compiling: Cost,
    program: Command,
    runs: Vec<Cost>,
}

impl Build {
    fn new(mut compiler: Command, library: &Library, program: &Path) -> Result<Self> {
        compiler
            .arg("-O2")
            .args(&library.flags)
            .args(library.files());
        let mut compiling = Cost::default();
        compiling.add(compiler.args(["-lm", "-o"]).arg(program))?;
        let mut program = Command::new(program);
        // The library's own source is the text that the program works on.
        program.args(&library.sources);
        program.env("ASAN_OPTIONS", "detect_leaks=0");
        Ok(Self {
            compiling,
            program,
            runs: Vec::new(),
        })
    }

    /// Returns what the program printed.
    fn run(&mut self) -> Result<String> {
        let mut cost = Cost::default();
        let output = cost.add(&mut self.program)?;
        self.runs.push(cost);
        Ok(output)
    }

    fn seconds(&self) -> f64 {
        median(self.runs.iter().map(|cost| cost.processor.as_secs_f64())).unwrap_or(f64::NAN)
    }

    fn megabytes(&self) -> f64 {
        median(self.runs.iter().map(|cost| cost.peak_bytes as f64 / 1e6)).unwrap_or(f64::NAN)
    }
}

/// The figures under `HEADINGS`.
struct Row {
    name: String,
    figures: [f64; 8],
}

/// Whether every program built, and gave the same output in each build.
pub fn compare(cli: &Cli) -> Result<bool> {
    let libraries = Library::chosen(cli, "programs")?;
    let mut rows = Vec::new();
    for row in on_own_cores(cli.jobs.into(), &libraries, |library| {
        measure(cli, library).with_context(|| library.name.clone())
    })? {
        match row {
            Ok(row) => rows.push(row),
            Err(error) => eprintln!("error: {error:#}"),
        }
    }
    rows.sort_by(|a, b| a.name.cmp(&b.name));
    let all_ran = rows.len() == libraries.len();
    if all_ran {
        let mean =
            |at: usize| geometric_mean(&Vec::from_iter(rows.iter().map(|row| row.figures[at])));
        rows.push(Row {
            name: "geometric mean".into(),
            figures: std::array::from_fn(mean),
        });
    }
    let mut lines = vec![HEADINGS.map(String::from).to_vec()];
    for row in rows {
        let cells = row.figures.map(|figure| cell(Some(figure), 2));
        lines.push([row.name].into_iter().chain(cells).collect());
    }
    println!("{}", table(lines));
    Ok(all_ran)
}

fn measure(cli: &Cli, library: &Library) -> Result<Row> {
    eprintln!("Measuring {}", library.name);
    let scratch = tempfile::tempdir()?;
    let build = |compiler, name| Build::new(compiler, library, &scratch.path().join(name));
    let mut cc = Command::new(&cli.ucsan);
    cc.arg("cc");
    // Our reports always name source lines, so AddressSanitizer's are made to as well.
    let mut sanitizer = cli.tool("clang");
    sanitizer.args(["-fsanitize=address", "-gline-tables-only"]);
    let mut native = build(cli.tool("clang"), "native")?;
    let mut ours = build(cc, "ucsan")?;
    let mut asan = build(sanitizer, "asan")?;
    for _ in 0..cli.repeat.unwrap_or(3) {
        let expected = native.run()?;
        for output in [ours.run()?, asan.run()?] {
            ensure!(
                output == expected,
                "a checked build printed {output:?}, not {expected:?}"
            );
        }
    }
    let their_compiling = asan.compiling.processor.as_secs_f64();
    Ok(Row {
        name: library.name.clone(),
        figures: [
            their_compiling,
            ours.compiling.processor.as_secs_f64() / their_compiling,
            native.seconds(),
            ours.seconds() / native.seconds(),
            asan.seconds() / native.seconds(),
            native.megabytes(),
            ours.megabytes() / native.megabytes(),
            asan.megabytes() / native.megabytes(),
        ],
    })
}
