//! Joins the reports of many entries, with a result that does not depend on their order.

use std::collections::{BTreeMap, HashMap};

use crate::{Branch, Finding, Report};

impl Report {
    /// Adds the entries and findings of `other`, as [`Report::merged`] does.
    pub fn merge(&mut self, other: Self) {
        *self = Self::merged([std::mem::take(self), other]);
    }

    /// All entries and findings. Of the findings with one root cause the most confident stays,
    /// and lists the others under [`Finding::also`].
    pub fn merged(reports: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut groups) = (Self::default(), Groups::default());
        let mut branches = BTreeMap::<String, BTreeMap<_, Branch>>::new();
        for report in reports {
            all.entries.extend(report.entries);
            all.hidden += report.hidden;
            report
                .findings
                .into_iter()
                .for_each(|finding| groups.add(finding));
            for (file, more) in report.branches {
                let known = branches.entry(file).or_default();
                for branch in more {
                    let position = (branch.line, branch.column, branch.index);
                    let kept = known.entry(position).or_insert(branch);
                    kept.taken = [0, 1].map(|side| kept.taken[side] || branch.taken[side]);
                }
            }
        }
        let in_order = |(file, known): (_, BTreeMap<_, _>)| (file, known.into_values().collect());
        all.branches = branches.into_iter().map(in_order).collect();
        all.findings = groups.members.into_iter().filter_map(leader).collect();
        all.sort();
        all
    }
}

/// Findings that share an id, directly or through others.
#[derive(Default)]
struct Groups {
    members: Vec<Vec<Finding>>,
    by_id: HashMap<String, usize>,
}

impl Groups {
    fn add(&mut self, finding: Finding) {
        let known = finding.ids().filter_map(|id| self.by_id.get(id).copied());
        let mut touched: Vec<usize> = known.collect();
        touched.sort_by_key(|&group| (self.members[group].len(), group));
        touched.dedup();
        let home = touched.pop().unwrap_or_else(|| {
            self.members.push(Vec::new());
            self.members.len() - 1
        });
        let mut moved = vec![finding];
        for group in touched {
            moved.append(&mut self.members[group]);
        }
        let ids = moved.iter().flat_map(Finding::ids);
        self.by_id.extend(ids.map(|id| (id.to_owned(), home)));
        self.members[home].append(&mut moved);
    }
}

fn leader(mut members: Vec<Finding>) -> Option<Finding> {
    members.sort_by(|a, b| (a.rank(), &a.id).cmp(&(b.rank(), &b.id)));
    members.into_iter().reduce(|mut leader, other| {
        leader.absorb(other);
        leader
    })
}
