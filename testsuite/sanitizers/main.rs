//! Each case under each shipped sanitizer, as a test of its own.
//!
//! `expected/NAME.txt` holds a sanitizer's verdicts, in the form that `--expect` reads.

use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use ucsan_mset::{
    Case, Config, Error, Evaluator, Expectations, Settings, Side, Suite, generate, report,
};

/// Whether a case is quick and steady enough to run without `--include-ignored`.
fn runs_by_default(sanitizer: &str, case: &Case) -> bool {
    sanitizer == "asan" && case.bug().suite() == Suite::Core
}

struct Sanitizer {
    config: Config,
    /// Absent for a sanitizer that we have not measured. It only has to judge every case.
    expected: Option<Expectations>,
    /// The control run is made for the first test that needs it.
    evaluator: OnceLock<Result<Evaluator, Error>>,
}

impl Sanitizer {
    fn new(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("sanitizers/expected");
        let file = &folder.join(format!("{name}.txt"));
        Self {
            config: Config::load(name.as_ref()).unwrap(),
            expected: file.exists().then(|| Expectations::load(file).unwrap()),
            evaluator: OnceLock::new(),
        }
    }

    fn is_opt_in(&self, case: &Case) -> bool {
        self.expected.is_some() && !runs_by_default(&self.config.name, case)
    }

    fn test(&self, case: &Case) -> Result<Completion, Failed> {
        let evaluator = self.evaluator.get_or_init(|| {
            let mut settings = Settings::new(concat!(env!("CARGO_TARGET_TMPDIR"), "/mset").into());
            // The verdicts are those of the engine's clang, whichever one plain `clang` is.
            settings.cc = ucsan_build::find_clang(None).ok();
            Evaluator::new(&self.config, Side::Sanitized, &settings)
        });
        let result = match evaluator {
            Ok(evaluator) => evaluator.evaluate(case)?,
            Err(Error::Missing { problem, .. }) => {
                return Ok(Completion::ignored_with(problem.to_string()));
            }
            Err(error) => return Err(error.into()),
        };
        let any = Expectations::parse("* missed|detected", "".as_ref())?;
        let expected = self.expected.as_ref().unwrap_or(&any);
        expected.check_covers(&self.config.name, std::slice::from_ref(case))?;
        match expected.difference(&self.config.name, &result) {
            None => Ok(Completion::Completed),
            Some(difference) => {
                let programs: String = result.programs.iter().map(report::program).collect();
                Err(format!("{difference}\n{programs}").into())
            }
        }
    }
}

fn main() -> ExitCode {
    // `--filter TEXT` is the positional filter under another name.
    let words = std::env::args().filter(|word| word != "--filter");
    let arguments = Arguments::from_iter(words.map(|word| word.replace("--filter=", "")));
    let opted_in = arguments.ignored || arguments.include_ignored;
    let one_by_one = opted_in || arguments.list || arguments.filter.is_some();
    let cases = Suite::ALL.into_iter().flat_map(generate::suite);
    let cases: Vec<_> = cases.map(Arc::new).collect();

    let mut trials = Vec::new();
    for name in Config::shipped() {
        let sanitizer = Arc::new(Sanitizer::new(name));
        let mut shown = cases.clone();
        if !one_by_one {
            // One line stands for all that a sanitizer leaves out, in place of thousands.
            shown.retain(|case| runs_by_default(name, case));
            let left_out = cases.iter().find(|case| !runs_by_default(name, case));
            shown.extend(left_out.cloned());
        }
        for case in shown {
            let sanitizer = sanitizer.clone();
            let test = format!("{name}::{}", case.name);
            let opt_in = sanitizer.is_opt_in(&case);
            // The flag has no room for a reason, so only nextest's listing and `--ignored` get it.
            let flagged = (arguments.list || arguments.ignored) && !runs_by_default(name, &case);
            let trial = Trial::ignorable_test(test, move || {
                if opt_in && !opted_in {
                    let reason = "slow or random; add -- --include-ignored";
                    return Ok(Completion::ignored_with(reason));
                }
                sanitizer.test(&case)
            });
            trials.push(trial.with_ignored_flag(flagged));
        }
    }
    libtest_mimic::run(&arguments, trials).exit_code()
}
