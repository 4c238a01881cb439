//! The flags that shape a search, on a command line or in a `// RUN:` annotation.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use fundu::{CustomDurationParser, CustomTimeUnit, TimeUnit};
use ucsan_explorer::{Checkers, Contract, Engine, Search, Solving, Switches};
use ucsan_pipeline::config::SearchOptions;

/// Longer than anyone waits, and short enough to add to a clock.
const LONGEST_BUDGET: Duration = Duration::from_secs(10 * 365 * 24 * 60 * 60);

/// A flag that is not given leaves the task as it is.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Search")]
pub struct SearchFlags {
    /// How long to search, such as 500ms, 30s, 5m or 2h [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    budget: Option<Duration>,
    /// A limit on the whole search, after the build
    #[arg(long, value_name = "TIME", value_parser = duration)]
    time: Option<Duration>,
    /// Mutate inputs, solve for them, or do both [default: auto]
    #[arg(long, value_parser = choice(&[("auto", Engine::Auto), ("concolic", Engine::Concolic), ("fuzz", Engine::Fuzz)]))]
    engine: Option<Engine>,
    /// Prefer new branches, or take every feasible path once [default: coverage]
    #[arg(long, value_name = "ORDER", value_parser = choice(&[("coverage", Search::Coverage), ("paths", Search::Paths)]))]
    search: Option<Search>,
    /// Use the fast solvers and then Z3, Z3 alone, or the fast ones alone [default: auto]
    #[arg(long, value_parser = choice(&[("auto", Solving::Auto), ("z3", Solving::Z3), ("fast", Solving::Fast)]))]
    solver: Option<Solving>,
    /// A list out of all, none, bounds, lifetimes, null, uninit, division, validity, leaks, no_upcast
    /// and panics; `all` leaves out the last three [default: all]
    #[arg(long, value_name = "LIST", value_parser = checkers)]
    checkers: Option<Checkers>,
    /// The most input-dependent iterations of a loop [default: grows while the budget lasts]
    #[arg(long, value_name = "N")]
    loop_limit: Option<u32>,
    /// Give a pointer the length that another value holds; each is a parameter or a field path
    #[arg(long, value_name = "PTR:LEN", value_parser = buffer)]
    buffer: Vec<Contract>,
    /// Make a pointer a C string
    #[arg(long, value_name = "PTR")]
    string: Vec<String>,
    /// Let any allocation fail
    #[arg(long)]
    fail_allocations: bool,
    /// Keep globals at their initial values instead of making them input
    #[arg(long)]
    concrete_globals: bool,
    /// Let a pointer to an array field reach the whole struct
    #[arg(long)]
    pub no_field_bounds: bool,
    /// Run the code without confinement, so that it can change your files
    #[arg(long)]
    no_confine: bool,
    /// Check that each traced expression has the value that the run had
    #[arg(long, hide = true)]
    audit: bool,
}

impl SearchFlags {
    pub fn options(&self) -> SearchOptions {
        let strings = self.string.iter().cloned();
        let strings = strings.map(|pointer| Contract::String { pointer });
        SearchOptions {
            ucsan_rules: false,
            budget: self.budget,
            time: self.time,
            search: self.search,
            engine: self.engine,
            solving: self.solver,
            checkers: self.checkers,
            loop_limit: self.loop_limit,
            contracts: self.buffer.iter().cloned().chain(strings).collect(),
            switches: Switches {
                fail_allocations: self.fail_allocations,
                concrete_globals: self.concrete_globals,
                unconfined: self.no_confine,
                audit: self.audit,
                ..Switches::default()
            },
        }
    }
}

fn choice<T: Copy + Send + Sync>(
    choices: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|(name, _)| *name)).try_map(|name| {
        let chosen = choices.iter().find(|(known, _)| *known == name);
        chosen.map(|&(_, value)| value).ok_or("no such choice")
    })
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    const UNITS: [CustomTimeUnit; 4] = [
        CustomTimeUnit::with_default(TimeUnit::MilliSecond, &["ms"]),
        CustomTimeUnit::with_default(TimeUnit::Second, &["s"]),
        CustomTimeUnit::with_default(TimeUnit::Minute, &["m", "min"]),
        CustomTimeUnit::with_default(TimeUnit::Hour, &["h"]),
    ];
    let parser = CustomDurationParser::builder()
        .time_units(&UNITS)
        .allow_time_unit_delimiter()
        .build();
    let parsed = parser.parse(text.trim()).ok();
    parsed
        .and_then(|time| Duration::try_from(time).ok())
        .filter(|time| !time.is_zero())
        .map(|time| time.min(LONGEST_BUDGET))
        .ok_or("give a time above zero, such as 500ms, 30s, 5m or 2h")
}

fn buffer(text: &str) -> Result<Contract, &'static str> {
    match text
        .split_once(':')
        .map(|(pointer, length)| (pointer.trim(), length.trim()))
    {
        None | Some(("", _) | (_, "")) => Err("give a pointer and its length, as in data:size"),
        Some((pointer, length)) => Ok(Contract::Buffer {
            pointer: pointer.into(),
            length: length.into(),
        }),
    }
}

fn checkers(list: &str) -> Result<Checkers, String> {
    let names: Vec<_> = list.split(',').map(str::trim).collect();
    let mut on = if names.contains(&"all") {
        Checkers::DEFAULT
    } else {
        Checkers::NONE
    };
    for name in names {
        // The kinds and codes that reports show select their checker too.
        let checker = match &*name.replace('_', "-") {
            "all" | "none" => continue,
            "uninit" | "use-before-init" | "150" => &mut on.uninitialised,
            "lifetimes" | "use-after-free" | "double-free" | "invalid-free" | "151" | "156"
            | "158" => &mut on.lifetimes,
            "mismatched-free" | "dangling-result" | "160" | "163" => &mut on.lifetimes,
            "overlapping-copy" | "missing-argument" | "159" | "162" => &mut on.bounds,
            "bounds" | "out-of-bounds" | "152" => &mut on.bounds,
            "null" | "null-dereference" | "153" => &mut on.null,
            "division" | "division-by-zero" | "division-overflow" | "154" | "155" => {
                &mut on.division
            }
            "validity" | "misaligned" | "invalid-value" | "unreachable" | "165" | "166" | "167" => {
                &mut on.validity
            }
            "bad-cast" | "164" | "float-cast-overflow" | "169" => &mut on.validity,
            "panics" | "panic" => &mut on.panics,
            "leaks" | "leak" | "157" => &mut on.leaks,
            "no-upcast" | "upcast" | "161" => &mut on.no_upcast,
            _ => {
                return Err(format!(
                    "`{name}` is no checker; choose from all, none, bounds, lifetimes, null, uninit, \
                     division, validity, leaks, no_upcast and panics"
                ));
            }
        };
        *checker = true;
    }
    Ok(on)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_take_a_unit() {
        for (text, millis) in [
            ("250ms", 250),
            ("1.5s", 1500),
            ("2m", 120_000),
            ("1h", 3_600_000),
            ("7", 7000),
        ] {
            assert_eq!(duration(text), Ok(Duration::from_millis(millis)));
        }
        assert_eq!(duration("1e300h"), Ok(LONGEST_BUDGET));
        for text in ["", "0", "-1s", "soon", "NaN", "3 days"] {
            assert!(duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn checker_lists_add_up() {
        assert_eq!(checkers("none"), Ok(Checkers::NONE));
        assert_eq!(
            checkers("leaks,all"),
            Ok(Checkers {
                leaks: true,
                ..Checkers::DEFAULT
            })
        );
        assert_eq!(
            checkers("152, null"),
            Ok(Checkers {
                bounds: true,
                null: true,
                ..Checkers::NONE
            })
        );
        assert!(checkers("bound").unwrap_err().contains("choose from"));
    }
}
