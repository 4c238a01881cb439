//! The table of medians, and whether each target is met.

use std::fmt;

use crate::cli::Engine::{self, Auto, Concolic, Fuzz, Libfuzzer, Scan};
use crate::figures::{cell, geometric_mean, median, table};

/// Of one trial.
pub struct Outcome {
    pub library: String,
    pub engine: Engine,
    pub branches: f64,
    /// Inputs a second.
    pub rate: f64,
}

pub struct Results {
    pub libraries: Vec<String>,
    pub outcomes: Vec<Outcome>,
}

/// A figure of each library, where the trials that it needs have run.
struct Column(Vec<Option<f64>>);

impl Column {
    fn over(&self, other: &Self) -> Self {
        let pairs = self.0.iter().zip(&other.0);
        Self(pairs.map(|(&own, &other)| Some(own? / other?)).collect())
    }

    /// Leaving a library out would flatter whichever engine failed on it.
    fn whole(&self) -> Option<Vec<f64>> {
        self.0.iter().copied().collect()
    }

    fn mean(&self) -> Option<f64> {
        Some(geometric_mean(&self.whole()?))
    }

    fn least(&self) -> Option<f64> {
        self.whole()?.into_iter().min_by(f64::total_cmp)
    }
}

impl Results {
    fn medians(&self, engine: Engine, figure: fn(&Outcome) -> f64) -> Column {
        let of_library = |library: &String| {
            let is_wanted = |at: &&Outcome| at.engine == engine && at.library == *library;
            median(self.outcomes.iter().filter(is_wanted).map(figure))
        };
        Column(self.libraries.iter().map(of_library).collect())
    }
}

impl fmt::Display for Results {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [theirs, auto, fuzz, concolic, scan] = [Libfuzzer, Auto, Fuzz, Concolic, Scan]
            .map(|engine| self.medians(engine, |at| at.branches));
        let [their_rate, rate] = [Libfuzzer, Fuzz].map(|engine| self.medians(engine, |at| at.rate));
        let coverage = auto.over(&theirs);
        let without_harness = scan.over(&theirs);
        let speed = rate.over(&their_rate);

        let names = self.libraries.iter().map(String::as_str);
        let names = ["Library"]
            .into_iter()
            .chain(names)
            .chain(["geometric mean"]);
        let mut rows: Vec<_> = names.map(|name| vec![name.to_owned()]).collect();
        let mut add = |heading: &str, column: &Column, decimals| {
            rows[0].push(heading.to_owned());
            let figures = column.0.iter().copied().chain([column.mean()]);
            for (row, figure) in rows[1..].iter_mut().zip(figures) {
                row.push(cell(figure, decimals));
            }
        };
        add("libFuzzer", &theirs, 0);
        add("auto", &auto, 0);
        add("fuzz", &fuzz, 0);
        add("concolic", &concolic, 0);
        add("scan", &scan, 0);
        add("auto / libFuzzer", &coverage, 2);
        add("scan / libFuzzer", &without_harness, 2);
        add("libFuzzer, inputs/s", &their_rate, 0);
        add("fuzz, inputs/s", &rate, 0);
        add("fuzz / libFuzzer", &speed, 2);
        writeln!(
            out,
            "Branches covered, and inputs a second:\n\n{}\n",
            table(rows)
        )?;

        let mut target = |text: &str, ratio: Option<f64>, is_met: fn(f64) -> bool| match ratio {
            Some(ratio) if is_met(ratio) => writeln!(out, "- met ({ratio:.3}): {text}"),
            Some(ratio) => writeln!(out, "- MISSED ({ratio:.3}): {text}"),
            None => writeln!(out, "- not measured: {text}"),
        };
        target(
            "auto covers as much as libFuzzer on each library",
            coverage.least(),
            |ratio| ratio >= 1.0,
        )?;
        target(
            "auto covers 1.2 times as much by the mean",
            coverage.mean(),
            |ratio| ratio >= 1.2,
        )?;
        target(
            "a scan covers as much as libFuzzer on each library",
            without_harness.least(),
            |ratio| ratio >= 1.0,
        )?;
        target(
            "a scan covers 1.5 times as much by the mean",
            without_harness.mean(),
            |ratio| ratio >= 1.5,
        )?;
        target(
            "fuzz runs as many inputs as libFuzzer on each library",
            speed.least(),
            |ratio| ratio >= 1.0,
        )?;
        target(
            "fuzz runs as many inputs by the mean",
            speed.mean(),
            |ratio| ratio >= 1.0,
        )?;
        target(
            "auto covers more than fuzz by the mean",
            auto.over(&fuzz).mean(),
            |ratio| ratio > 1.0,
        )?;
        target(
            "auto covers more than concolic by the mean",
            auto.over(&concolic).mean(),
            |ratio| ratio > 1.0,
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn trials(library: &str, engine: Engine, branches: &[f64]) -> Vec<Outcome> {
        let outcome = |&branches| Outcome {
            library: library.into(),
            engine,
            branches,
            rate: 1.0,
        };
        branches.iter().map(outcome).collect()
    }

    #[test]
    fn targets_follow_the_medians_of_every_library() {
        let all = [
            trials("a", Libfuzzer, &[100.0, 900.0, 1.0]),
            trials("a", Auto, &[90.0]),
            trials("a", Fuzz, &[10.0]),
            trials("b", Libfuzzer, &[10.0]),
            trials("b", Auto, &[25.0]),
        ];
        let results = Results {
            libraries: vec!["a".into(), "b".into()],
            outcomes: all.into_iter().flatten().collect(),
        };
        let text = results.to_string();
        assert!(
            text.contains("MISSED (0.900): auto covers as much"),
            "{text}"
        );
        assert!(
            text.contains("met (1.500): auto covers 1.2 times"),
            "{text}"
        );
        assert!(
            text.contains("not measured: auto covers more than fuzz"),
            "{text}"
        );
    }
}
