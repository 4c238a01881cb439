//! The jobs that wait, and the order in which they are taken.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::job::Job;

/// Past this many bytes of jobs, the newest are taken first, which keeps their number down.
const CROWDED: usize = 32 << 20;
/// Past this many, jobs that promise nothing new are dropped.
const FULL: usize = 128 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Priority {
    /// Aimed at something that no run has done.
    Urgent,
    /// Depth first.
    Next,
    /// The rest of a run that did something new.
    Promising,
    Later,
}

#[derive(Default)]
pub(super) struct Frontier {
    urgent: VecDeque<Entry>,
    next: Vec<Entry>,
    promising: VecDeque<Entry>,
    /// By the step that they were solved for. These take turns, so that one loop with very many
    /// paths gets no more time than any other branch.
    later: FxHashMap<(u64, bool), VecDeque<Entry>>,
    turns: VecDeque<(u64, bool)>,
    count: usize,
    weight: usize,
}

/// With its weight when it came.
type Entry = (Job, usize);

impl Frontier {
    pub fn len(&self) -> usize {
        self.count
    }

    /// False if there was no room for it.
    pub fn push(&mut self, job: Job, priority: Priority) -> bool {
        let weight = job.weight();
        if self.weight + weight
            > if priority == Priority::Later {
                FULL
            } else {
                2 * FULL
            }
        {
            return false;
        }
        let class = job
            .anchor
            .map_or((0, false), |anchor| (anchor.site, anchor.taken));
        (self.count, self.weight) = (self.count + 1, self.weight + weight);
        match priority {
            Priority::Urgent => self.urgent.push_back((job, weight)),
            Priority::Next => self.next.push((job, weight)),
            Priority::Promising => self.promising.push_back((job, weight)),
            Priority::Later => {
                let queue = self.later.entry(class).or_default();
                if queue.is_empty() {
                    self.turns.push_back(class);
                }
                queue.push_back((job, weight));
            }
        }
        true
    }

    pub fn pop(&mut self) -> Option<Job> {
        let (job, weight) = self
            .urgent
            .pop_front()
            .or_else(|| self.next.pop())
            .or_else(|| self.promising.pop_front())
            .or_else(|| self.pop_later())?;
        (self.count, self.weight) = (self.count - 1, self.weight - weight);
        Some(job)
    }

    fn pop_later(&mut self) -> Option<Entry> {
        let class = self.turns.pop_front()?;
        let queue = self.later.get_mut(&class)?;
        // Old jobs give breadth and new ones depth.
        let entry = if self.weight > CROWDED || self.count.is_multiple_of(4) {
            queue.pop_back()
        } else {
            queue.pop_front()
        };
        if !queue.is_empty() {
            self.turns.push_back(class);
        }
        entry
    }
}
