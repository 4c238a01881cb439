//! Integer inequalities, by Fourier-Motzkin elimination with rounding and a little branching.

use smallvec::SmallVec;

use super::form::{Bounds, Form, floor, gcd, product};

/// More rows than this are not kept. Dropping a row can only lose a proof.
const ROWS: usize = 96;
/// The effort for one system, over all branches, in rows that are derived.
const EFFORT: usize = 800;
/// What starting a branch counts for.
const BRANCH_EFFORT: usize = 50;

/// Bounded integer variables, and rows that are all to be non-negative.
#[derive(Default)]
pub(super) struct System {
    pub bounds: Vec<Bounds>,
    /// The value that each variable should stay near.
    pub current: Vec<i128>,
    /// The variables to eliminate last, which are the likeliest to keep their values.
    pub late: Vec<bool>,
    pub rows: Vec<Form>,
    /// In each choice, all the rows of at least one side hold.
    pub choices: Vec<[Vec<Form>; 2]>,
}

pub(super) enum Outcome {
    /// It is proved that no integers satisfy the system.
    Infeasible,
    /// Values that probably satisfy the system.
    Values(Vec<i128>),
    Unknown,
}

/// The rows cannot all hold.
struct Contradiction;

impl System {
    pub fn solve(&self) -> Outcome {
        self.branch(&mut Vec::new(), &mut { EFFORT })
    }

    fn branch(&self, extra: &mut Vec<Form>, budget: &mut usize) -> Outcome {
        let mut elimination = Elimination {
            bounds: self.bounds.clone(),
            rows: Vec::with_capacity(16),
            removed: Vec::with_capacity(16),
            order: Vec::with_capacity(self.bounds.len()),
        };
        *budget = budget.saturating_sub(BRANCH_EFFORT);
        match elimination.run(self.rows.iter().chain(&*extra), &self.late, budget) {
            Err(Contradiction) => return Outcome::Infeasible,
            Ok(()) if *budget == 0 => return Outcome::Unknown,
            Ok(()) => {}
        }
        let (values, gap) = elimination.substitute(&self.current);
        let holds = |rows: &Vec<Form>| {
            let holds = |row: &Form| row.value(&values).is_none_or(|value| value >= 0);
            rows.iter().all(holds)
        };
        let open = || self.choices.iter().find(|sides| !sides.iter().any(holds));
        let Some(sides) = gap.as_ref().or_else(open) else {
            return Outcome::Values(values);
        };
        let mut outcome = Outcome::Infeasible;
        for side in sides {
            let length = extra.len();
            extra.extend_from_slice(side);
            match self.branch(extra, budget) {
                Outcome::Infeasible => {}
                Outcome::Unknown => outcome = Outcome::Unknown,
                found => return found,
            }
            extra.truncate(length);
        }
        outcome
    }
}

struct Elimination {
    bounds: Vec<Bounds>,
    rows: Vec<Form>,
    /// The rows that went with each eliminated variable, one group after another.
    removed: Vec<Form>,
    /// Each eliminated variable, and where its group starts.
    order: Vec<(usize, usize)>,
}

impl Elimination {
    fn run<'a>(
        &mut self,
        rows: impl Iterator<Item = &'a Form>,
        late: &[bool],
        budget: &mut usize,
    ) -> Result<(), Contradiction> {
        for row in rows {
            self.add(row.clone())?;
        }
        for _ in 0..2 {
            for row in std::mem::take(&mut self.rows) {
                self.add(row)?;
            }
        }
        while let Some((variable, rows)) = self.cheapest(late) {
            *budget = budget.saturating_sub(rows as usize);
            if *budget == 0 {
                break;
            }
            self.eliminate(variable)?;
        }
        Ok(())
    }

    /// Reduces a row, lets it tighten the bounds, and keeps it if it says more than they do.
    fn add(&mut self, mut row: Form) -> Result<(), Contradiction> {
        let mut constant = Some(row.constant);
        let mut divisor = 0;
        row.terms.retain(|&mut (variable, coefficient)| {
            let (low, high) = self.bounds[variable];
            if low == high {
                constant = constant.and_then(|k| k.checked_add(product(low, coefficient)?));
            } else if divisor != 1 {
                divisor = gcd(divisor, coefficient);
            }
            low != high
        });
        let Some(constant) = constant else {
            return Ok(());
        };
        row.constant = floor(constant, divisor.max(1));
        if divisor > 1 {
            for (_, coefficient) in &mut row.terms {
                *coefficient = floor(*coefficient, divisor);
            }
        }
        let Some((least, slack)) = row.bounds(&self.bounds) else {
            return Ok(());
        };
        if slack < 0 {
            return Err(Contradiction);
        }
        if least >= 0 {
            return Ok(());
        }
        for &(variable, coefficient) in &row.terms {
            let (low, high) = &mut self.bounds[variable];
            if product(*high - *low, coefficient.abs()).is_none_or(|reach| reach > slack) {
                match floor(slack, coefficient.abs()) {
                    room if coefficient > 0 => *low = *high - room,
                    room => *high = *low + room,
                }
            }
        }
        if row.terms.len() > 1 {
            let full = self.rows.len() >= ROWS;
            match self.rows.iter_mut().find(|other| other.terms == row.terms) {
                Some(other) => other.constant = other.constant.min(row.constant),
                None if full => {}
                None => self.rows.push(row),
            }
        }
        Ok(())
    }

    /// The variable whose elimination adds the fewest rows, among those that lose no precision.
    /// With it comes the number of rows that it gives.
    fn cheapest(&self, late: &[bool]) -> Option<(usize, u32)> {
        // For each sign of the coefficient: how many rows, and whether any is not a unit.
        let mut uses = SmallVec::<[[(u32, bool); 2]; 32]>::from_elem([(0, false); 2], late.len());
        for &(variable, coefficient) in self.rows.iter().flat_map(|row| &row.terms) {
            let side = &mut uses[variable][usize::from(coefficient > 0)];
            *side = (side.0 + 1, side.1 || coefficient.abs() != 1);
        }
        let used = (0..late.len()).filter(|&v| uses[v][0].0 + uses[v][1].0 > 0);
        let best = used.min_by_key(|&v| {
            let [above, below] = uses[v];
            let is_inexact = above.1 && below.1;
            (late[v], is_inexact, above.1 || below.1, above.0 * below.0)
        })?;
        Some((best, (uses[best][0].0 + 1) * (uses[best][1].0 + 1) - 1))
    }

    fn eliminate(&mut self, variable: usize) -> Result<(), Contradiction> {
        let start = self.removed.len();
        self.order.push((variable, start));
        let holds = |row: &mut Form| row.coefficient(variable) != 0;
        self.removed.extend(self.rows.extract_if(.., holds));
        let (low, high) = self.bounds[variable];
        for i in start..self.removed.len() {
            let mut row = self.removed[i].clone();
            let a = row.coefficient(variable);
            // Each pair of rows is combined once, from the side of its positive coefficient.
            let end = if a > 0 { self.removed.len() } else { start };
            for j in start..end {
                let other = &self.removed[j];
                let b = -other.coefficient(variable);
                if b > 0 {
                    let common = gcd(a, b);
                    let sum = row.combine(floor(b, common), other, floor(a, common));
                    sum.map_or(Ok(()), |sum| self.add(sum))?;
                }
            }
            // The variable's own bound is a row of the opposite sign too.
            let best = product(a, if a > 0 { high } else { low });
            if let Some(constant) = best.and_then(|best| best.checked_add(row.constant)) {
                row.terms.retain(|term| term.0 != variable);
                self.add(Form { constant, ..row })?;
            }
        }
        Ok(())
    }

    /// Values near `current`. If some variable has no integer left, also a split that avoids that.
    fn substitute(&self, current: &[i128]) -> (Vec<i128>, Option<[Vec<Form>; 2]>) {
        let clamp = |(&value, &(low, high)): (&i128, &Bounds)| value.max(low).min(high);
        let mut values: Vec<i128> = current.iter().zip(&self.bounds).map(clamp).collect();
        let mut end = self.removed.len();
        for &(variable, start) in self.order.iter().rev() {
            let (mut low, mut high) = self.bounds[variable];
            values[variable] = 0;
            for row in &self.removed[start..end] {
                match (row.value(&values), row.coefficient(variable)) {
                    (Some(rest), a @ 1..) => low = low.max(floor(rest, a).saturating_neg()),
                    (Some(rest), a) => high = high.min(floor(rest, -a)),
                    (None, _) => {}
                }
            }
            if low > high {
                let x = Form::variable(variable);
                let sides = x.affine(-1, high).zip(x.affine(1, -1 - high));
                return (values, sides.map(|(down, up)| [vec![up], vec![down]]));
            }
            values[variable] = current[variable].clamp(low, high);
            end = start;
        }
        (values, None)
    }
}
