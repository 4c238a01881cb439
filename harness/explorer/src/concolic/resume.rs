//! Goes on from the inputs that earlier searches stored for an entry that has no flat input.

use ucsan_model::Finder;

use super::job::{Job, Role};
use crate::campaign::Campaign;
use crate::corpus::{Cursor, Side};
use crate::executor::Trace;
use crate::executor::convert::{self, Gathered};
use crate::flat::LONGEST_INPUT;

/// A probe for each stored input. Those that were made for other code are dropped from the corpus.
pub(super) fn jobs(campaign: &Campaign) -> Vec<Job> {
    let Some(structured) = &campaign.structured else {
        return Vec::new();
    };
    let target = &campaign.target;
    let pool = &mut campaign.corpus().pool;
    let mut cursor = Cursor::default();
    let mut jobs = Vec::new();
    while let Some(kept) = pool.next(&mut cursor) {
        if kept.finder != Finder::Earlier {
            continue;
        }
        pool.retire(kept.id);
        let input = structured.decode(&kept.bytes).ok().flatten();
        let restore = |binding: &mut _| target.shapes.restore(binding);
        match input.and_then(|input| convert::to_raw(&input, restore).ok()) {
            Some(input) => jobs.push(Job {
                role: Role::Probe,
                stored: Some(kept.id),
                finder: kept.finder,
                ..Job::root(input, target.widest_limits())
            }),
            None => pool.inspected(kept.id, false),
        }
    }
    jobs
}

/// Takes in the sides that a job's run took, and says whether any is new. Then the input is stored.
pub(super) fn cover(
    campaign: &Campaign,
    job: &Job,
    trace: &Trace,
    sides: impl Iterator<Item = Side>,
) -> bool {
    if !campaign.cover(&job.input, sides, job.finder) {
        return false;
    }
    let target = &campaign.target;
    if let Some(id) = job.stored {
        campaign.corpus().pool.inspected(id, true);
    } else if let Some(structured) = &campaign.structured {
        let bytes = structured.encode(Gathered::new(trace, &job.input).input);
        if bytes.len() <= LONGEST_INPUT {
            campaign.corpus().pool.add_covering(&bytes);
        }
    } else if let Some(flat) = &target.flat
        && target.keeps_corpus()
    {
        campaign
            .corpus()
            .pool
            .add_covering(&flat.encode(&job.input));
    }
    true
}
