//! From the faults of a library's search to its findings.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::Itertools;
use ucsan_drivers::c::Api;
use ucsan_drivers::c::program::{Maker, Program};
use ucsan_drivers::c::source::{Plain, Style};
use ucsan_model::AssumptionKind::{GuessedContract, Unreproduced};
use ucsan_model::{CALLER_FOLDER, Caller, Confidence, Finding, Place, in_seconds, stored};
use ucsan_seeds::Seed;

use super::bench::Bench;
use super::controls::Controls;
use super::judge::{is_drivers, judge};
use super::shrink::{Case, shrink};
use super::stock::{Stock, command};
use crate::codebase::Codebase;
use crate::error::Error;
use crate::identity::{self, Root};
use crate::reproduce::{Sanitizer, Unconfirmed, comment, confirmation};
use crate::scale::Grading;
use crate::triage::{Triage, folder_name};

/// How long one program may take to shrink.
const SHRINKING: Duration = Duration::from_secs(3);
/// How many programs are tried for one fault, while none of them is above doubt.
const TRIES: usize = 6;
/// How many leads of the lowest grade are kept, the shortest first.
const MOST_LEADS: usize = 200;

/// A program that has faulted in the search.
pub struct Suspect {
    pub program: Program,
    pub has_exhausted_stack: bool,
    pub found_after: Duration,
}

pub struct Examination<'e, 'a> {
    pub bench: &'e mut Bench<'a>,
    pub api: &'e Api,
    /// Plain programs that take data, each with other calls. Data that faults in a doubtful program
    /// is tried in these.
    pub hosts: &'e [Program],
    pub controls: &'e Controls,
    pub codebase: &'a Codebase,
    /// Seeds and reproducers go to `out/FUNCTION`.
    pub out: &'a Path,
    pub confirm: bool,
}

struct Examined {
    finding: Finding,
    case: Case,
    /// Whether the fault lies in a buffer of the caller's.
    is_in_buffer: bool,
    /// Whether it needs particular contents of some buffer.
    needs_data: bool,
}

impl Examination<'_, '_> {
    /// Each group holds the programs that faulted at one place, the likeliest first. Every group's
    /// first is examined, and the others as far as `limit` allows. It also gives the program of each
    /// finding that is shown, by its id.
    pub fn findings(
        &mut self,
        groups: &[Vec<Suspect>],
        limit: Duration,
    ) -> Result<(Vec<Finding>, HashMap<String, Program>), Error> {
        let library = self.bench.library;
        let triage = Triage::new(
            self.codebase,
            library.program,
            library.recipe,
            library.task,
            self.out,
        );
        let maker = Maker::new(self.api, |_| true);
        let started = Instant::now();
        let mut best: Vec<Option<Examined>> = groups.iter().map(|_| None).collect();
        for round in 0..TRIES {
            for (group, best) in groups.iter().zip(&mut best) {
                let grade = best.as_ref().map(|best| best.finding.confidence);
                let is_late = started.elapsed() > limit || self.bench.is_cancelled();
                let Some(suspect) = group
                    .get(round)
                    .filter(|_| grade < Some(Confidence::High) && !(is_late && round > 0))
                else {
                    continue;
                };
                self.bench.deadline =
                    Instant::now() + if is_late { SHRINKING / 30 } else { SHRINKING };
                let Some(mut examined) = self.examine(&triage, &maker, suspect) else {
                    continue;
                };
                examined.finding.found_after = group
                    .iter()
                    .map(|own| own.found_after)
                    .min()
                    .map(in_seconds);
                if Some(examined.finding.confidence) > grade {
                    *best = Some(examined);
                }
            }
        }
        for best in best.iter_mut().flatten() {
            if !best.finding.is_credible() && best.needs_data && started.elapsed() < limit * 2 {
                self.transplant(&triage, &maker, best);
            }
        }
        let rank = |one: &Examined| {
            (
                Reverse(one.finding.confidence),
                one.case.program.encode(self.api).len(),
            )
        };
        let ranked = best.into_iter().flatten().sorted_by_cached_key(rank);
        let mut all: Vec<_> = ranked.unique_by(|one| one.finding.id.clone()).collect();
        let credible = all.iter().filter(|one| one.finding.is_credible()).count();
        all.truncate(credible + MOST_LEADS);

        let mut stock = Stock::new(library)?;
        let (mut rooted, mut shown) = (Vec::new(), HashMap::new());
        for mut examined in all {
            self.prove(&triage, &mut stock, &mut examined)?;
            let root = Root::of_calls(library.program, &examined.case.witness, &examined.finding);
            if examined.finding.is_credible() {
                shown.insert(examined.finding.id.clone(), examined.case.program);
            }
            rooted.push((examined.finding, root));
        }
        let grouped = identity::group(rooted, triage.sources());
        Ok((identity::join_symptoms(grouped), shown))
    }

    fn examine(
        &mut self,
        triage: &Triage<'_>,
        maker: &Maker<'_>,
        suspect: &Suspect,
    ) -> Option<Examined> {
        self.bench.native_stack = suspect.has_exhausted_stack;
        let program = suspect.program.clone();
        let witness = self.bench.fault(self.api, &program)?;
        let library = self.bench.library.program;
        // What the driver alone does is no fault of the library's.
        witness
            .stack
            .iter()
            .find(|&&site| !is_drivers(library, site))?;
        let case = Case { program, witness };
        let case = shrink(self.bench, self.api, maker, case);
        let judgement = judge(self.bench, self.api, maker, self.controls, &case);
        let mut finding = triage.outline(&case.witness);
        let is_librarys = |place: &Place| !place.file.contains(CALLER_FOLDER);
        finding.stack.retain(is_librarys);
        finding.allocated.take_if(|place| !is_librarys(place));
        finding.freed.take_if(|place| !is_librarys(place));
        if let Some(name) = &judgement.buffer {
            finding.detail = crate::describe::in_buffer(&case.witness, name)?;
        }
        let last = &self.api.functions[case.program.calls.last()?.function];
        finding.entry.clone_from(&last.name);
        for (kind, text) in judgement.doubts {
            finding.assume(kind, text);
        }
        tracing::debug!(id = finding.id, place = %finding.place, grade = %finding.confidence, "examined");
        Some(Examined {
            finding,
            case,
            is_in_buffer: judgement.buffer.is_some(),
            needs_data: judgement.needs_data,
        })
    }

    /// The shortest program that covers some code is often a doubtful one, so the search may never
    /// have tried a fault's data in the calls that are meant to lead there.
    fn transplant(&mut self, triage: &Triage<'_>, maker: &Maker<'_>, lead: &mut Examined) {
        let data = lead.case.program.material(self.api);
        self.bench.native_stack = false;
        self.bench.deadline = Instant::now() + SHRINKING;
        for host in self.hosts {
            let Some(mut program) = host
                .with_material(self.api, &data)
                .filter(|_| !self.bench.is_late())
            else {
                continue;
            };
            if self
                .bench
                .repeats(self.api, &mut program, &lead.case.witness)
                .is_none()
            {
                continue;
            }
            let suspect = Suspect {
                program,
                has_exhausted_stack: false,
                found_after: Duration::ZERO,
            };
            if let Some(mut examined) = self
                .examine(triage, maker, &suspect)
                .filter(|own| own.finding.is_credible())
            {
                examined.finding.found_after = lead.finding.found_after;
                *lead = examined;
                return;
            }
        }
    }

    /// Saves the finding's reproducer and seed, and lets a stock sanitizer decide its grade.
    fn prove(
        &mut self,
        triage: &Triage<'_>,
        stock: &mut Stock<'_>,
        examined: &mut Examined,
    ) -> Result<(), Error> {
        let Examined {
            finding,
            case,
            is_in_buffer,
            ..
        } = examined;
        let library = self.bench.library;
        let folder = self.out.join(folder_name(&finding.entry));
        let path = folder.join(format!("{}.{}", finding.id, library.caller.extension()));
        let sanitizer = Sanitizer::of(&case.witness);
        let mut plain = Plain::new(self.api);
        plain.write(
            &case.program,
            Style {
                heap_strings: *is_in_buffer,
                ..Style::default()
            },
        );
        let mut body = plain.body();
        if self.api.cpp {
            body = format!(
                "#ifdef __cpp_exceptions\ntry\n#endif\n{{\n{body}}}\n#ifdef __cpp_exceptions\ncatch (...) {{\n    return 0;\n}}\n#endif\n"
            );
        } else {
            body = format!("{{\n{body}}}\n");
        }
        let name = Path::new(path.file_name().unwrap_or_default());
        let text = format!(
            "/* {} at {}.\n   Build: {} */\n{}\nint main(void)\n{body}\n{}\n",
            comment(&finding.headline()),
            comment(&finding.place.to_string()),
            comment(&command(
                library.caller,
                sanitizer.flags(),
                name,
                &stock.arguments
            )),
            plain.preamble(library.includes),
            sanitizer.options(),
        );
        stored::write(&path, Ok(&text))?;
        if finding.is_credible() {
            self.weigh_confirmation(stock, &text, sanitizer, finding);
        }
        finding.calls = plain.calls;
        finding.reproducer = Some(path);
        finding.seed = folder.join(format!("{}.calls.seed", finding.id));
        let caller = Caller {
            text,
            ..library.caller.clone()
        };
        let seed = Seed::of_calls(
            triage.sources(),
            library.recipe,
            library.task,
            finding,
            &case.witness,
            caller,
        );
        Ok(seed.save(&finding.seed)?)
    }

    fn weigh_confirmation(
        &self,
        stock: &mut Stock<'_>,
        text: &str,
        sanitizer: Sanitizer,
        finding: &mut Finding,
    ) {
        if !self.confirm || self.bench.is_cancelled() {
            return finding.assume(
                GuessedContract,
                "a stock sanitizer, which was not asked, would see the fault too",
            );
        }
        let mut outcome = stock.confirm(text, sanitizer, finding);
        match (&outcome, sanitizer.blindness()) {
            (Ok(_), _) => {}
            (Err(Unconfirmed::NothingSeen), Some(why))
                if sanitizer.within_object || sanitizer.before_global =>
            {
                outcome = Err(Unconfirmed::Blind(format!(
                    "{why}, so our own checker stands in"
                )));
                let text = if sanitizer.within_object {
                    "the code does not mean to reach from one field into the next"
                } else {
                    "the code does not mean to reach what lies before the global"
                };
                finding.assume(GuessedContract, text);
            }
            // The fault is as real as before, but for the evidence that it takes to be high.
            (Err(Unconfirmed::NoLibraries | Unconfirmed::SanitizerFailed { .. }), _) => {
                finding.assume(
                    GuessedContract,
                    "a stock sanitizer, which could not run, would see the fault too",
                );
            }
            (Err(_), _) => finding.assume(
                Unreproduced,
                "the fault is real, although the reproducer does not show it",
            ),
        }
        finding.confirmation = Some(confirmation(outcome));
    }
}
