//! Tries other values of a length, an address or anything else that a run concretised.

use std::collections::VecDeque;

use tracing::debug;
use ucsan_runtime::abi::{Concretised, Op, mask};
use ucsan_solver::{Answer, Concretisations, Expr};

use super::Expander;
use crate::concolic::frontier::Priority;
use crate::concolic::job::{Job, Role, Untried, Visit};
use crate::executor::Damaged;
use crate::gap::Reason;
use crate::task::Limits;

/// A length or an address that can be no larger than this has all its values tried in one visit.
const FEW_VALUES: u32 = 1024;
/// One that can be no larger than this has them tried in later visits, as far as the budget goes.
const MANY_VALUES: u128 = 1 << 16;

/// How large a value can be on its path.
#[derive(PartialEq)]
enum Reach {
    Few,
    Many,
    /// No budget is enough to try all.
    TooMany,
}

/// What is left of a range once one of its values has been tried.
fn around(low: u128, value: u128, high: u128) -> impl Iterator<Item = Untried> {
    let range = |low, high, near| Untried { low, high, near };
    let above = (value < high).then(|| range(value + 1, high, value + 1));
    let below = (value > low).then(|| range(low, value - 1, value - 1));
    above.into_iter().chain(below)
}

impl Expander<'_, '_> {
    /// Queues runs with the values nearest to that of the step at `index`.
    pub(super) fn enumerate(&mut self, index: usize) -> Result<(), Damaged> {
        let event = self.selection.steps[index].event;
        let (job, is_eager) = (self.selection.job, self.selection.eager);
        let campaign = self.engine.campaign;
        let expr = self.path.expr(event.labels[0])?;
        let (_, node) = self.path.trace.node(event.labels[0])?;
        let what = Concretised::from_number(event.detail);
        let mut left = match what {
            _ if is_eager => 2,
            Some(Concretised::Address) => 256,
            Some(Concretised::Length) => self.engine.task.heuristics.lengths_tried,
            // The other side of a condition stands for ever more cases.
            _ if node.width == 1 => 0,
            _ => 32,
        };
        let may_go_on = matches!(what, Some(Concretised::Address | Concretised::Length))
            && self.engine.task.limits == Limits::Growing
            && !is_eager
            && job.role != Role::Probe;
        let mut reach = (!may_go_on).then_some(Reach::TooMany);
        let mut untried: VecDeque<_> = around(0, node.value, mask(node.width.into())).collect();
        if let Visit::Values { untried: rest, .. } = &job.visit {
            (untried, reach, left) = (rest.clone(), Some(Reach::Many), FEW_VALUES);
        }
        debug!(at = %campaign.at(event.site), value = node.value, others_to_try = left, "concretised");
        let role = if is_eager { Role::Probe } else { Role::Exact };
        while let Some(range) = untried.pop_front() {
            if campaign.is_over() {
                self.updates.gaps.push(campaign.why_over().anywhere());
                break;
            }
            if left == 0 && reach.is_none() {
                reach = Some(self.try_far_values(index, expr, node.width));
                if reach == Some(Reach::Few) {
                    left = FEW_VALUES;
                }
            }
            if left == 0 && reach == Some(Reach::Many) {
                untried.push_front(range);
                self.put_off(index, untried);
                break;
            }
            let (answer, value) = self.pick(expr, range);
            let reason = match answer {
                Answer::Sat(changes) if left > 0 && (range.low..=range.high).contains(&value) => {
                    left -= 1;
                    untried.extend(around(range.low, value, range.high));
                    let input = self.path.apply(self.path.input.clone(), &changes);
                    self.push(input, index, role, false).is_variant = true;
                    continue;
                }
                Answer::Unsat => continue,
                Answer::Sat(_) => Reason::UntriedValues,
                Answer::Unknown => Reason::Solver,
            };
            // After an eager visit, a later one comes to this step in any case.
            if !is_eager {
                self.give_up(reason, index);
            }
            break;
        }
        Ok(())
    }

    /// Solves for a value in a range, which is its near end if that can be.
    fn pick(&mut self, expr: Expr, range: Untried) -> (Answer, u128) {
        let solver = self.path.solver();
        let neighbour = solver.apply(Op::Eq, expr, range.near);
        if let answer @ Answer::Sat(_) = solver.solve(&[neighbour], Concretisations::Keep) {
            return (answer, range.near);
        }
        let below = solver.apply(Op::Ult, expr, range.low);
        let goals = [solver.not(below), solver.apply(Op::Ule, expr, range.high)];
        let answer = solver.solve(&goals, Concretisations::Keep);
        let value = match &answer {
            Answer::Sat(changes) => solver.value_with(expr, changes),
            _ => range.near,
        };
        (answer, value)
    }

    /// Has the run made again for these values, when nothing better waits.
    fn put_off(&mut self, index: usize, untried: VecDeque<Untried>) {
        let job = self.selection.job;
        let visit = Visit::Values {
            index: index as u32,
            site: self.selection.steps[index].event.site,
            untried,
        };
        let input = job.input.clone();
        let later = Job {
            visit,
            input,
            ..*job
        };
        self.updates.queue(later, Priority::Later);
    }

    /// Tries ever larger values of what a step concretised, and so learns how large it can be.
    fn try_far_values(&mut self, index: usize, expr: Expr, width: u8) -> Reach {
        let (mut floor, mut reach) = (u128::from(FEW_VALUES), Reach::Few);
        while floor <= MANY_VALUES {
            if floor >= mask(width.into()) {
                return reach;
            }
            let solver = self.path.solver();
            let at_most = solver.apply(Op::Ule, expr, floor);
            let goal = [solver.not(at_most)];
            match solver.minimise(&goal, expr, Concretisations::Keep) {
                Answer::Sat(changes) => {
                    let input = self.path.apply(self.path.input.clone(), &changes);
                    self.push(input, index, Role::Probe, false).is_variant = true;
                }
                Answer::Unsat => return reach,
                Answer::Unknown => break,
            }
            (floor, reach) = (floor * 4, Reach::Many);
        }
        Reach::TooMany
    }
}
