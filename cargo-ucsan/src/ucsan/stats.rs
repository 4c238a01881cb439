//! The table of `--stats`.

use std::time::Duration;

use ucsan_explorer::Summary;

pub(super) fn table(building: Duration, total: Duration, summary: &Summary) -> String {
    let timing = &summary.timing;
    let row = |name: &str, time: Duration, detail: String| {
        let line = format!("  {name:<20} {:>9.3} s  {detail}", time.as_secs_f64());
        format!("\n{}", line.trim_end())
    };
    let mut text =
        "where the time went, with the parts of the search summed over workers".to_owned();
    text += &row("build", building, String::new());
    text += &row("search", timing.elapsed, format!("{} paths", summary.paths));
    let fast_runs = summary.search.fast_runs;
    if fast_runs > 0 {
        text += &row("  fast tier", timing.fuzzing, format!("{fast_runs} runs"));
    }
    let runs = format!("{} runs, {} forks", summary.runs - fast_runs, timing.forks);
    text += &row("  execution", timing.executing, runs);
    for (name, queries, time) in &timing.tiers {
        text += &row(
            &format!("  solver: {name}"),
            *time,
            format!("{queries} queries"),
        );
    }
    let rest = total.saturating_sub(building + timing.elapsed);
    text + &row("report", rest, String::new())
}
