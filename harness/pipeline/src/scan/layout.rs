//! Where functions start, so that a kept result can follow code that has only moved.

use std::collections::{BTreeMap, HashMap};

use ucsan_model::{Phrase, Place, Report};

/// For each file, the label of the function that starts at each line.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Layout(HashMap<String, BTreeMap<u32, String>>);

impl Layout {
    pub fn add(&mut self, place: &Place, label: &str) {
        let starts = self.0.entry(place.file.clone()).or_default();
        starts.entry(place.line).or_insert_with(|| label.to_owned());
    }

    /// The start and the label of the function that holds a line.
    fn around(&self, file: &str, line: u32) -> Option<(u32, &str)> {
        let (&start, label) = self.0.get(file)?.range(..=line).next_back()?;
        Some((start, label))
    }

    /// The part that a report refers to.
    pub fn of_report(&self, report: &mut Report) -> Self {
        let mut part = Self::default();
        each_line(report, &mut |file, line| {
            if let Some((start, label)) = self.around(file, *line)
                && part
                    .around(file, *line)
                    .is_none_or(|(known, _)| known != start)
            {
                let starts = part.0.entry(file.to_owned()).or_default();
                starts.insert(start, label.to_owned());
            }
        });
        part
    }

    /// Moves the lines of a report from this layout to the one that `place_of` gives by label.
    /// None if a function has left its file.
    pub fn follow<'a>(
        &self,
        report: &mut Report,
        place_of: impl Fn(&str) -> Option<&'a Place>,
    ) -> Option<()> {
        let mut whole = Some(());
        each_line(report, &mut |file, line| {
            if let Some((start, label)) = self.around(file, *line) {
                match place_of(label).filter(|place| place.file == file) {
                    Some(now) => *line = (*line - start).saturating_add(now.line),
                    None => whole = None,
                }
            }
        });
        whole
    }
}

fn each_line(report: &mut Report, visit: &mut dyn FnMut(&str, &mut u32)) {
    for phrase in report.remarks_mut().flat_map(|remark| &mut remark.0) {
        if let Phrase::At(place) = phrase {
            visit(&place.file, &mut place.line);
        }
    }
    for entry in &mut report.entries {
        visit(&entry.file, &mut entry.line);
    }
    for (file, branches) in &mut report.branches {
        branches
            .iter_mut()
            .for_each(|branch| visit(file, &mut branch.line));
    }
    for block in &mut report.unsafe_blocks {
        visit(&block.file, &mut block.line);
    }
    for finding in &mut report.findings {
        let causes = finding.causes.iter_mut().map(|cause| &mut cause.place);
        let places = [&mut finding.place].into_iter().chain(&mut finding.stack);
        for place in places
            .chain(&mut finding.allocated)
            .chain(&mut finding.freed)
            .chain(&mut finding.suspect)
            .chain(&mut finding.earlier)
            .chain(causes)
        {
            visit(&place.file, &mut place.line);
        }
        for sighting in &mut finding.also {
            visit(&sighting.file, &mut sighting.line);
        }
    }
}
