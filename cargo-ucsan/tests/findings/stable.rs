//! A program that uses each name which `docs/stability.md` promises, with the type that it had in the
//! first release. It must keep compiling and passing as it is: add to it, and change nothing.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use ucsan_explorer::{Checkers, Contract, Limits, Scope, Search, Solving, Switches, Task};
use ucsan_findings::{
    Assumption, AssumptionKind, Binding, BoundSeed, Branch, Builder, Cause, Confidence,
    Confirmation, Coverage, Description, Entry, Error, Event, Expression, Finding, Format, Manager,
    Node, NodeField, Place, Recipe, Replay, Report, Reproducer, Seed, SeedSolver, Sighting, Style,
    Verdict,
};

const SOURCE: &str = "\
struct box { int at; struct box *next; };
int pick(int);
int get(struct box *b, unsigned n) {
    int slots[4] = {0};
    return n > 2 && pick(0) == 1 ? slots[b->at] : 0;
}
";

fn explore(folder: &Path) -> (Manager, Report) {
    std::fs::write(folder.join("a.c"), SOURCE).unwrap();
    let recipe = Recipe {
        clang_args: vec!["-DUNUSED".into()],
        ..Recipe::new(folder, ["a.c"])
    };
    let mut manager = Manager::new(recipe, "get", &folder.join("out")).unwrap();
    manager.confirm = false;
    manager.effort = Duration::from_secs(60);
    manager.task = Task {
        scope: Scope::Reachable,
        contracts: Vec::<Contract>::new(),
        infer_contracts: true,
        checkers: Checkers {
            leaks: false,
            ..Checkers::DEFAULT
        },
        switches: Switches {
            concrete_globals: true,
            ..Switches::default()
        },
        search: Search::Coverage,
        solving: Solving::Auto,
        limits: Limits::Annotated,
        budget: Duration::from_secs(30),
        jobs: 1,
        ..manager.task.clone()
    };
    let found = Mutex::new(Vec::<Finding>::new());
    let report = manager.run_with(&AtomicBool::new(false), |event| match event {
        Event::Found(finding) => found.lock().unwrap().push(finding.clone()),
        Event::Progress(now) => {
            _ = (
                now.runs,
                now.paths,
                now.covered,
                now.branches,
                now.bugs,
                now.elapsed,
            )
        }
        _ => {}
    });
    let report = report.unwrap();
    assert_eq!(found.into_inner().unwrap()[0].id, report.findings[0].id);
    (manager, report)
}

#[test]
fn a_report_keeps_its_fields_and_methods() {
    let folder = tempfile::tempdir().unwrap();
    let (manager, mut report) = explore(folder.path());
    assert_eq!(manager.run().unwrap().findings.len(), 1);

    let Report {
        entries,
        findings,
        hidden,
        branches,
        ..
    } = report.clone();
    let Entry {
        entry,
        verdict,
        runs,
        paths,
        exits,
        coverage,
        file,
        line,
        seconds,
        gaps,
        ..
    } = entries[0].clone();
    let _: (u64, u64, BTreeMap<u8, u64>, String, f64, Vec<String>) =
        (runs, paths, exits, file, seconds, gaps);
    assert_eq!(
        (&*entry, verdict, line, hidden),
        ("get", Verdict::Bugs, 3u32, 0usize)
    );
    assert_eq!(
        coverage,
        Coverage {
            branches: 4,
            covered: 4
        }
    );
    let Branch {
        line,
        column,
        index,
        taken,
        ..
    } = branches.into_values().next().unwrap()[0];
    assert_eq!((line, column > 0, index, taken), (5, true, 0, [true; 2]));

    let mut finding: Finding = findings.into_iter().next().unwrap();
    let Finding {
        id,
        kind,
        code,
        entry,
        place,
        confidence,
        seed,
        message,
        detail,
        stack,
        ..
    } = finding.clone();
    let _: (String, String, PathBuf, String, Vec<Place>) = (id, entry, seed, detail, stack);
    assert_eq!(
        (&*kind, code, confidence),
        ("out-of-bounds", 152u8, Confidence::Low)
    );
    assert_eq!(message, "out-of-bounds read of 4 bytes");
    assert!(place.to_string().ends_with("a.c:5") && !place.is_system());
    let Place {
        function,
        file,
        line,
        column,
        source,
        ..
    } = place;
    let _: (String, String, u32, u32, String) = (function, file, line, column, source);

    let Finding {
        allocated,
        freed,
        input,
        objects,
        causes,
        assumptions,
        evident,
        confirmation,
        also,
        ..
    } = finding.clone();
    let _: (Option<Place>, Option<Place>, bool) = (allocated, freed, evident);
    let Binding { name, value, .. } = &input[0];
    let Node {
        name: node, fields, ..
    } = &objects[0];
    let NodeField {
        name: field,
        value: shown,
        target,
        ..
    } = &fields[0];
    let Cause {
        place, condition, ..
    } = &causes[0];
    let Assumption { kind, text, .. } = &assumptions[0];
    let _: [&String; 6] = [name, value, node, field, shown, text];
    let _: (&Option<usize>, &Place, &Option<String>) = (target, place, condition);
    assert_eq!(kind.allows(), Confidence::Medium);
    assert!(confirmation.is_none_or(
        |Confirmation {
             confirmed, text, ..
         }| confirmed && text.is_empty()
    ));
    for Sighting {
        file,
        line,
        entry,
        id,
        seed,
        ..
    } in also
    {
        let _: (String, u32, String, String, PathBuf) = (file, line, entry, id, seed);
    }

    finding.discharge(AssumptionKind::StubResult);
    assert_eq!(finding.confidence, "medium".parse().unwrap());
    finding.assume(AssumptionKind::Invariant, "it holds");
    assert_eq!(
        (finding.confidence, finding.ids().count()),
        (Confidence::Low, 1)
    );
    let style = Style {
        colour: false,
        verbose: true,
    };
    assert!(finding.render(style).contains(&finding.replay_command()));

    let json = report.render("json".parse::<Format>().unwrap(), Style::default());
    assert_eq!(serde_json::from_str::<Report>(&json).unwrap(), report);
    assert_eq!(serde_json::to_value(&finding).unwrap()["line"], 5);
    let path = folder.path().join("report.json");
    report.save(&path).unwrap();
    assert_eq!(Report::load(&path).unwrap(), report);
    let mut other = Report::default();
    other.entries.push(Entry::unsupported("f", "no reason"));
    report.merge(Report::merged([other]));
    report.retain(Confidence::High);
    assert_eq!(
        (report.entries.len(), report.findings.len(), report.hidden),
        (2, 0, 1)
    );
}

#[test]
fn a_seed_keeps_its_methods() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let (manager, report) = explore(folder.path());
    let path = &report.findings[0].seed;
    let mut seed = Seed::load(path)?;
    seed.relocate(path)?;
    seed.recipe_mut().no_field_bounds = false;
    seed.save(&folder.path().join("copy.seed"))?;
    let mut builder = Builder::new(folder.path().join("out"));
    builder.jobs = 1;
    let program = builder.build(seed.recipe())?.program;
    assert_eq!(program.executable(), manager.program().executable());

    let mut bound: BoundSeed<'_> = seed.bind(&program)?;
    assert!(bound.changes().is_empty() && bound.expectation().starts_with("out-of-bounds at "));
    match bound.replay(path)? {
        Replay::Occurs(finding) => assert_eq!(finding.id, report.findings[0].id),
        Replay::Other(Finding { id: text, .. }) | Replay::Passes(text) | Replay::Stopped(text) => {
            panic!("{text}")
        }
    }
    let command: Vec<OsString> = bound.debug_command(folder.path())?;
    assert_eq!(command[0], program.executable());
    let description: Description = bound.describe();
    assert!(
        description.to_json().contains("\"objects\"") && description.to_string().contains("b->at")
    );
    let reproducer: Reproducer = bound.reproducer(&folder.path().join("repro.c"))?;
    reproducer.save()?;
    assert!(reproducer.text().contains(&reproducer.command()) && reproducer.caveats().count() == 0);

    let mut solver = SeedSolver::new(&bound);
    let n: Expression = solver.param("n")?;
    let sum = (((n.clone() + 1) * 2u8 - 2i64) / 2 % 1000u32) << 1 >> 1usize;
    solver.keep_path()?;
    solver.add(((sum | 0) ^ 0).equals(7).and((n.clone() & 1).differs(0)))?;
    solver.add(!n.clone().less(3).or(n.clone().greater(9.5)))?;
    solver.add(n.clone().at_least(3).and(n.at_most(9)))?;
    solver.add(solver.external_return(0)?.equals(1))?;
    let node = (0..4).find(|&object| solver.available_fields(object).contains(&"at".into()));
    solver.add(
        solver
            .field(node.unwrap(), "at")?
            .equals("2 + 3".parse::<Expression>()?),
    )?;
    let edited: Option<Seed> = solver.save(&folder.path().join("edited.seed"))?;
    assert!(
        edited
            .unwrap()
            .bind(&program)?
            .describe()
            .to_string()
            .contains("n = 7")
    );
    solver.reset();
    assert!(solver.solve()?.is_some() && solver.describe().contains("struct box"));

    bound.task.checkers = Checkers::NONE;
    assert!(!matches!(bound.replay(path)?, Replay::Occurs(_)));
    Ok(())
}

#[test]
fn errors_keep_their_variants() {
    let name = |error: Error| match error {
        Error::Input(_) => "input",
        Error::Output { path: _, cause: _ } => "output",
        Error::Build(_) => "build",
        Error::Explorer(_) => "explorer",
    };
    let folder = tempfile::tempdir().unwrap();
    let (mut manager, report) = explore(folder.path());
    let open = |file, entry| {
        Manager::new(
            Recipe::new(folder.path(), [file]),
            entry,
            &folder.path().join("out"),
        )
    };
    assert_eq!(name(open("a.c", "absent").unwrap_err()), "input");
    assert_eq!(name(open("absent.c", "get").unwrap_err()), "build");
    assert_eq!(
        name(report.save(&folder.path().join("a.c/report")).unwrap_err()),
        "output"
    );
    manager.task.contracts.push(Contract::String {
        pointer: "absent".into(),
    });
    assert_eq!(name(manager.run().unwrap_err()), "explorer");
}
