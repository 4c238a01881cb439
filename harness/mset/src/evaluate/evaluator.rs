//! From the runs of a case's programs to its verdict.

use std::path::{Path, PathBuf};

use super::bench::Bench;
use super::cache::Cache;
use super::process::Finished;
use super::recipe::Recipe;
use super::settings::{Binaries, Settings, Side};
use super::{control, out_folder};
use crate::config::{Config, ExitValues};
use crate::{Absence, Case, CaseResult, Ending, Error, Program, ProgramResult, Verdict, generate};

/// A sanitizer that has passed its control run.
pub struct Evaluator {
    pub(super) config: Config,
    side: Side,
    pub(super) settings: Settings,
    pub(super) recipe: Recipe,
    cache: Option<Cache>,
}

/// What came of one program.
enum Outcome {
    Unbuilt(ProgramResult),
    Cached(Finished),
    Ran(Vec<Finished>),
}

impl Evaluator {
    /// Makes the control run. Prebuilt binaries are their own control, in [`Self::measure`].
    pub fn new(config: &Config, side: Side, settings: &Settings) -> Result<Self, Error> {
        let settings = out_folder::prepare(settings.clone())?;
        let mut config = config.clone();
        if side == Side::Baseline {
            config.name += " (baseline)";
        }
        let mut recipe = Recipe::new(&config, side, &settings)?;
        if let Some(library) = recipe.preloads().find(|library| !library.exists()) {
            return Err(config.missing(Absence::Preload(library)));
        }
        let mut cache = None;
        if settings.builds() {
            let approved = control::approve(&config, recipe, &settings)?;
            recipe = approved.recipe;
            let setup = (&recipe, &config.name, &config.values, config.timeout);
            cache = (approved.reads)
                .map(|reads| Cache::open(&settings.out.join("cache"), &setup, &reads));
        }
        Ok(Self {
            config,
            side,
            settings,
            recipe,
            cache,
        })
    }

    pub fn name(&self) -> &str {
        &self.config.name
    }

    /// Whether the cache was wanted but is off, since the sanitizer could not be traced.
    pub fn cache_refused(&self) -> bool {
        self.settings.uses_cache() && self.cache.is_none()
    }

    /// Runs the validation programs and then the variants, until the verdict is known.
    pub fn evaluate(&self, case: &Case) -> Result<CaseResult, Error> {
        let mut result = CaseResult {
            name: case.name.clone(),
            verdicts: vec![Verdict::Precondition; self.settings.repeat.get()],
            programs: Vec::new(),
        };
        let validations = self.validations(case);
        for (index, program) in validations.iter().chain(&case.variants).enumerate() {
            let has_bug = index >= validations.len();
            let mut undecided: Vec<&mut Verdict> = (result.verdicts.iter_mut())
                .filter(|verdict| verdict.scores() || self.settings.all_variants)
                .collect();
            if undecided.is_empty() && !matches!(self.settings.binaries, Binaries::Keep(_)) {
                break;
            }
            let source = out_folder::source_file(program, &self.settings)?;
            let (runs, cached) = match self.attempt(program, &source, undecided.len())? {
                Outcome::Unbuilt(build) => {
                    result.verdicts.fill(Verdict::Unbuilt);
                    result.programs.push(build);
                    continue;
                }
                Outcome::Cached(run) => (vec![run], true),
                Outcome::Ran(runs) => (runs, false),
            };
            let first = result.programs.len();
            for (run, so_far) in runs.into_iter().zip(&mut undecided) {
                let verdict = judge(&self.config.values, run.ending, has_bug);
                **so_far = verdict.map_or(**so_far, |verdict| verdict.min(**so_far));
                // Repeats that end alike are recorded once.
                let recorded = &result.programs[first..];
                if recorded.iter().all(|seen| seen.ending != run.ending) {
                    let record = self.record(program, &source, run, verdict);
                    result.programs.push(ProgramResult { cached, ..record });
                }
            }
        }
        Ok(result)
    }

    pub(super) fn build_only(&self, program: &Program) -> Result<Option<ProgramResult>, Error> {
        let source = out_folder::source_file(program, &self.settings)?;
        Ok(match self.attempt(program, &source, 0)? {
            Outcome::Unbuilt(build) => Some(build),
            _ => None,
        })
    }

    fn attempt(&self, program: &Program, source: &Path, runs: usize) -> Result<Outcome, Error> {
        let cacheable = runs == 1 && generate::covered_by_controls(&program.source);
        let cache = if cacheable { self.cache.as_ref() } else { None };
        // A wrapper or the program itself may act on the file's name.
        let key = format!("{}\n{}", source.display(), program.source);
        if let Some(run) = cache.and_then(|cache| cache.get(&key)) {
            return Ok(Outcome::Cached(run));
        }
        let mut bench = self.bench(program, source)?;
        let failure = match self.settings.binaries {
            Binaries::Prebuilt(_) => bench.absence(),
            _ => bench.build()?,
        };
        if let Some(build) = failure {
            let record = self.record(program, source, build, Some(Verdict::Unbuilt));
            return Ok(Outcome::Unbuilt(record));
        }
        let runs = (0..runs).map(|_| bench.run(self.config.timeout));
        let runs = runs.collect::<Result<Vec<_>, _>>()?;
        if let Some(cache) = cache {
            cache.put(&key, &runs[0]);
        }
        Ok(Outcome::Ran(runs))
    }

    pub(super) fn validations<'a>(&self, case: &'a Case) -> &'a [Program] {
        match self.side {
            Side::Sanitized => &case.validations,
            Side::Baseline => &[],
        }
    }

    /// Where the binary of `program` stays, if it does.
    pub(super) fn kept_binary(&self, program: &Program) -> Option<PathBuf> {
        let folder = self.settings.binaries.folder()?;
        Some(match self.side {
            Side::Sanitized => folder.join(&program.name),
            Side::Baseline => folder.join(format!("{}_baseline", program.name)),
        })
    }

    pub(super) fn bench(&self, program: &Program, source: &Path) -> Result<Bench<'_>, Error> {
        let kept = self.kept_binary(program);
        Bench::new(&self.recipe, &self.settings, source, kept)
    }

    pub(super) fn commands(&self, program: &Program, source: &Path) -> Vec<String> {
        let binary = self.kept_binary(program);
        let binary = binary.unwrap_or_else(|| self.settings.rerun_binary(&program.name));
        let mut commands = self.recipe.transcript(source, &binary);
        if !self.settings.builds() {
            commands.drain(..commands.len() - 1);
        }
        commands
    }

    fn record(
        &self,
        program: &Program,
        source: &Path,
        finished: Finished,
        verdict: Option<Verdict>,
    ) -> ProgramResult {
        ProgramResult {
            name: program.name.clone(),
            source: source.to_string_lossy().into_owned(),
            commands: self.commands(program, source),
            verdict,
            ending: finished.ending,
            output: finished.output,
            cached: false,
        }
    }
}

/// A validation program that finishes has no verdict.
fn judge(values: &ExitValues, ending: Ending, has_bug: bool) -> Option<Verdict> {
    if !has_bug {
        return (ending != Ending::Exit(values.not_detected)).then_some(Verdict::Invalid);
    }
    Some(match ending {
        Ending::Timeout => Verdict::Missed,
        Ending::Signal(libc::SIGSEGV) => Verdict::Crashed,
        Ending::Exit(value) | Ending::Signal(value) => match value {
            _ if value == values.not_detected || value == values.timeout => Verdict::Missed,
            _ if values.detected.contains(&value) => Verdict::Reported,
            _ if value == values.precondition => Verdict::Precondition,
            _ if value == values.incompatible => Verdict::Incompatible,
            _ => Verdict::Crashed,
        },
    })
}
