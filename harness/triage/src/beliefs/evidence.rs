//! Signs that the code itself shows the mistake, whatever state its callers keep.

use std::time::Duration;

use ucsan_model::SiteId;
use ucsan_runtime::abi::{Op, mask, signed};
use ucsan_seeds::view::{Form, Parts, byte_of, comparands, reader, reads_in};
use ucsan_solver::{Answer, Concretisations, Formula, Mode, Solver};

use super::facts::Beliefs;
use crate::causes;

/// A test that lets through no more than this many bad values was meant to let through none.
const NEAR_MISS: u128 = 16;
/// A length of this much comes from arithmetic that wrapped.
const WRAPPED: u64 = 1 << 31;
/// A test this many lines before a fault is part of its statement.
const STATEMENT_LINES: u32 = 3;

impl<'a> Beliefs<'a> {
    /// Whether the contents of a buffer lead past the bounds of one. Callers can be asked for
    /// sensible arguments, but not for those. A string is too weak a sign, as wide text has zeros too.
    pub(super) fn is_led_by_data(&self) -> bool {
        let decisive = self.decisive().into_iter();
        let mut read = decisive.flat_map(|index| self.needed[&index].keys());
        let is_counted = |buffer: usize| self.view.input.objects[buffer].counted_by().is_some();
        self.buffer().is_some_and(is_counted) && read.any(|&(object, _)| self.is_data(object))
    }

    /// Whether a condition is a branch in the statement of the fault.
    fn is_beside_fault(&self, index: usize) -> bool {
        let place = |site: SiteId| self.view.program.locations(site).next();
        let test = self.witness.conditions[index];
        let fault = self.witness.stack.first().and_then(|&site| place(site));
        test.taken.is_some()
            && place(test.site).zip(fault).is_some_and(|(test, fault)| {
                test.function == fault.function && test.line.abs_diff(fault.line) <= STATEMENT_LINES
            })
    }

    fn check(&self) -> Option<(usize, &Parts<'a>)> {
        let check = causes::broken_check(self.view.program, self.witness)?;
        Some((check, self.needed.get(&check)?))
    }

    /// Whether a length wrapped although its own statement tests what it is made of.
    pub(super) fn is_wrapped_size(&self) -> bool {
        let (Some((check, _)), Some(fault)) = (self.check(), &self.witness.fault) else {
            return false;
        };
        // Words and not parts, since one part may stand for several fields of an unknown type.
        let formula = &self.witness.formula;
        let read = reads_in(formula, &[check]);
        let tests_it = |&&index: &&usize| {
            self.is_beside_fault(index)
                && reads_in(formula, &[index]).intersection(&read).count() > 1
        };
        let tests = self.needed.keys().filter(tests_it);
        let roots: Vec<_> = tests
            .flat_map(|&index| comparands(formula, index))
            .copied()
            .collect();
        if fault.length < WRAPPED || roots.is_empty() {
            return false;
        }
        // A test of the length itself passed it as the lesser of two absurd values.
        let (mut solver, terms) = (Solver::new(Mode::Fast), formula.terms.clone());
        let compared = solver.import(&Formula { terms, roots }, &reader(self.view.input));
        compared.into_iter().flatten().all(|expr| {
            let (value, width) = (solver.value(expr), solver.width(expr));
            value as u64 != fault.length && signed(value, width) as u64 != fault.length
        })
    }

    /// Whether the faulting function bounds the index from above, and by a little too much.
    pub(super) fn is_near_miss(&self) -> bool {
        let Some((check, read)) = self.check().filter(|(_, read)| read.len() == 1) else {
            return false;
        };
        let tests = self
            .needed
            .iter()
            .filter(|&(&index, parts)| self.is_on_stack(index, 1) && parts.keys().eq(read.keys()));
        let (Some((&test, _)), Some((&(object, offset), leaf))) =
            ({ tests }.next_back(), read.first_key_value())
        else {
            return false;
        };
        let site = self.witness.conditions[test].site;
        let conditions = self.witness.conditions.iter();
        let in_loop = conditions.filter(|other| other.site == site).count() > 1;
        let holder = &self.view.input.objects[object];
        let width = 8 * leaf.size.min(8) as u32;
        let (value, most) = (holder.number(offset, leaf.size), mask(width) >> 1);
        let is_before = self
            .region()
            .is_some_and(|region| region.offset < region.field.map_or(0, |(start, _)| start));
        if in_loop
            || is_before
            || leaf.form != Form::Scalar
            || width == 0
            || value.saturating_add(NEAR_MISS) >= most
        {
            return false;
        }
        let mut solver = Solver::new(Mode::Auto);
        solver.set_timeout(Duration::from_millis(50));
        solver.begin_path();
        let Ok(roots) = solver.import(&self.witness.formula, &reader(self.view.input)) else {
            return false;
        };
        let index = solver.input(byte_of(holder, offset), width / 8, value);
        let beyond = solver.constant(width, value + NEAR_MISS);
        let far = solver.binary(Op::Slt, beyond, index);
        solver.assume(roots[check]);
        let unbounded = matches!(solver.solve(&[far], Concretisations::Keep), Answer::Sat(_));
        solver.assume(roots[test]);
        unbounded && solver.solve(&[far], Concretisations::Keep) == Answer::Unsat
    }
}
