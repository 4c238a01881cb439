//! Facts as linear inequalities over the mathematical integers.
//!
//! A sum of `w` bits is its terms' sum less a multiple of `2^w`. Where ranges do not fix that
//! multiple it is one more variable, so wrapping is modelled exactly. What is not linear becomes
//! an unknown within its range. The system thus follows from the facts, but may allow more.

use rustc_hash::FxHashMap;
use ucsan_runtime::abi::Op;

use super::eliminate::System;
use super::form::{Bounds, Form, floor};
use crate::domain::{sign_bit, to_signed};
use crate::graph::{Expr, Graph};
use crate::path::Path;

/// How far below a fact's term sums are opened, which also bounds the stack.
const DEPTH: u32 = 48;
/// Past this many variables, every new expression is an unknown.
const VARIABLES: usize = 64;
/// The most gaps in one set that are ruled out.
const GAPS: usize = 6;
/// The most arms in a chain of choices that is opened.
const CHAIN: usize = 3;

pub(super) struct Translation<'a> {
    graph: &'a mut Graph,
    path: &'a mut Path,
    pub system: System,
    /// The expressions that are variables of the system.
    pub unknowns: Vec<(Expr, usize)>,
    /// Forms that equal an expression, read as signed or not.
    readings: FxHashMap<(Expr, bool), Form>,
    /// Forms that are congruent to an expression, modulo two to the power of its width.
    residues: FxHashMap<Expr, Form>,
    /// How the latest order was read, and so how unknowns are read where either way would do.
    signed: bool,
    depth: u32,
}

impl<'a> Translation<'a> {
    pub fn new(graph: &'a mut Graph, path: &'a mut Path) -> Self {
        Self {
            graph,
            path,
            system: System::default(),
            unknowns: Vec::new(),
            readings: FxHashMap::with_capacity_and_hasher(14, Default::default()),
            residues: FxHashMap::with_capacity_and_hasher(28, Default::default()),
            signed: false,
            depth: 0,
        }
    }

    /// Adds up to `most` relevant facts, with those that turn out to be relevant on the way.
    pub fn add_relevant(&mut self, most: usize) {
        let is_signed = |&e: &Expr| self.graph.node(e).op == Op::Slt;
        self.signed = self.path.relevant().iter().any(is_signed);
        for index in 0..most {
            let Some(&term) = self.path.relevant().get(index) else {
                break;
            };
            self.add_fact(term);
        }
    }

    fn add_fact(&mut self, term: Expr) -> Option<()> {
        let set = self.path.allowed(term)?.clone();
        if set.max == 1 {
            match <[_; 2]>::try_from(self.cases(term, set.single()? == 1, 2)?) {
                Ok(sides) => self.system.choices.push(sides),
                Err(only) => self.system.rows.extend(only.into_iter().flatten()),
            }
            return Some(());
        }
        if self.graph.sole_byte(term).is_some() && !self.residues.contains_key(&term) {
            // Nothing linear reads this byte, and its bounds are in the ranges of what does.
            return None;
        }
        let signed = self.natural_reading(term);
        let form = self.reading(term, signed)?;
        let bounds = self.bounds(term, signed);
        let bias = if signed { sign_bit(set.max) } else { 0 };
        let gaps = set.complement().map(set.max, |run| Some(run.shifted(bias)));
        let unbiased = |value: u64| i128::from(value) - i128::from(bias);
        let gaps = gaps.runs().iter();
        let gaps = gaps.map(|&(low, high)| (unbiased(low), unbiased(high)));
        let inside = gaps.filter(|&(low, high)| high >= bounds.0 && low <= bounds.1);
        for (low, high) in inside.take(GAPS) {
            let sides = [form.affine(1, -high - 1)?, form.affine(-1, low - 1)?];
            self.system.choices.push(sides.map(|row| vec![row]));
        }
        Some(())
    }

    /// One or two lists of rows, of which one holds if `condition` has the value `truth`.
    fn cases(&mut self, condition: Expr, truth: bool, depth: u32) -> Option<Vec<Vec<Form>>> {
        use Op::*;
        let node = self.graph.node(condition);
        let [a, b, _] = node.args;
        if !self.graph.is_narrow(a) {
            return None;
        }
        match node.op {
            Ult | Ule | Slt | Sle => {
                let strict = matches!(node.op, Ult | Slt);
                let signed = matches!(node.op, Slt | Sle);
                self.signed = signed;
                let x = self.reading(a, signed)?;
                let y = self.reading(b, signed)?;
                let row = if truth {
                    x.below(&y, strict.into())
                } else {
                    y.below(&x, (!strict).into())
                };
                Some(vec![vec![row?]])
            }
            Eq | Ne => {
                let x = self.reading(a, self.signed)?;
                let y = self.reading(b, self.signed)?;
                if truth == (node.op == Eq) {
                    return Some(vec![vec![x.below(&y, 0)?, y.below(&x, 0)?]]);
                }
                Some(vec![vec![x.below(&y, 1)?], vec![y.below(&x, 1)?]])
            }
            And | Or if depth > 0 => {
                for (settled, open) in [(a, b), (b, a)] {
                    let value = self.path.bounds(self.graph, settled).single();
                    if value == Some((node.op == And).into()) {
                        return self.cases(open, truth, depth - 1);
                    }
                }
                let [first, second] = [a, b].map(|e| self.conjunction(e, truth, depth - 1));
                if truth == (node.op == And) {
                    return Some(vec![[first, second].concat()]);
                }
                Some(vec![first, second])
            }
            _ => None,
        }
    }

    /// Rows that hold if `condition` has the value `truth`.
    fn conjunction(&mut self, condition: Expr, truth: bool, depth: u32) -> Vec<Form> {
        let cases = self.cases(condition, truth, depth);
        let only = cases.filter(|cases| cases.len() == 1);
        only.and_then(|mut cases| cases.pop()).unwrap_or_default()
    }

    fn bounds(&mut self, e: Expr, signed: bool) -> Bounds {
        self.path.bounds(self.graph, e).interval.bounds(signed)
    }

    /// Whether `e` has closer bounds when it is read as signed.
    fn natural_reading(&mut self, e: Expr) -> bool {
        let [plain, signed] = [false, true].map(|signed| self.bounds(e, signed));
        let plain = plain.1 - plain.0;
        let signed = signed.1 - signed.0;
        signed < plain || (signed == plain && self.signed)
    }

    fn variable(&mut self, bounds: Bounds, current: i128, late: bool) -> Form {
        self.system.bounds.push(bounds);
        self.system.current.push(current);
        self.system.late.push(late);
        Form::variable(self.system.bounds.len() - 1)
    }

    /// A form that equals `e`.
    fn reading(&mut self, e: Expr, signed: bool) -> Option<Form> {
        let (low, high) = self.bounds(e, signed);
        if self.graph.is_constant(e) {
            return Some(Form::constant(low));
        }
        let signed = signed && low < 0;
        if let Some(form) = self.readings.get(&(e, signed)) {
            return Some(form.clone());
        }
        let residue = self.residue(e);
        let modulus = 1 << self.graph.width(e);
        let (least, most) = residue.bounds(&self.system.bounds)?;
        let wraps = (-floor(high - least, modulus), floor(most - low, modulus));
        let form = if wraps.0 >= wraps.1 {
            // If no multiple is possible, the rows below are a contradiction.
            residue.affine(1, -wraps.0 * modulus)?
        } else {
            let now = residue.value(&self.system.current)? - self.current(e, signed);
            let wraps = self.variable(wraps, floor(now, modulus), true);
            residue.combine(1, &wraps, -modulus)?
        };
        let (least, most) = form.bounds(&self.system.bounds)?;
        if least < low {
            self.system.rows.push(form.affine(1, -low)?);
        }
        if most > high {
            self.system.rows.push(form.affine(-1, high)?);
        }
        self.readings.insert((e, signed), form.clone());
        Some(form)
    }

    fn current(&self, e: Expr, signed: bool) -> i128 {
        let value = self.path.value(e) as u64;
        if signed {
            return to_signed(value, self.graph.max(e)).into();
        }
        value.into()
    }

    /// A form that is congruent to `e`, and whose values stay far from overflow.
    fn residue(&mut self, e: Expr) -> Form {
        if let Some(k) = self.graph.as_constant(e) {
            return Form::constant(to_signed(k as u64, self.graph.max(e)).into());
        }
        if let Some(form) = self.residues.get(&e) {
            return form.clone();
        }
        let mut form = None;
        if self.depth < DEPTH && self.system.bounds.len() < VARIABLES && !is_word(self.graph, e, 8)
        {
            self.depth += 1;
            form = self.open(e);
            self.depth -= 1;
        }
        let modest = |(low, high): Bounds| -(1 << 110) < low && high < 1 << 110;
        let form = form.filter(|form| form.bounds(&self.system.bounds).is_some_and(modest));
        let form = form.unwrap_or_else(|| {
            let signed = self.natural_reading(e);
            self.unknown(e, signed)
        });
        self.residues.insert(e, form.clone());
        form
    }

    fn unknown(&mut self, e: Expr, signed: bool) -> Form {
        let bounds = self.bounds(e, signed);
        self.unknowns.push((e, self.system.bounds.len()));
        self.variable(bounds, self.current(e, signed), false)
    }

    /// A residue of `e` in terms of its operands.
    fn open(&mut self, e: Expr) -> Option<Form> {
        use Op::*;
        let node = self.graph.node(e);
        let [a, b, _] = node.args;
        let linear = matches!(node.op, Add | Sub | Mul | Shl | ZExt | SExt);
        if !self.graph.is_narrow(a) || (!linear && self.graph.sole_byte(e).is_some()) {
            return None;
        }
        let max = self.graph.max(e);
        let width = u64::from(node.width());
        let k = node.op.is_binary().then(|| self.path.bounds(self.graph, b));
        let k = k.and_then(|range| range.single());
        match (node.op, k) {
            (ZExt | SExt, _) => self.reading(a, node.op == SExt),
            (Add, _) => self.residue(a).combine(1, &self.residue(b), 1),
            (Sub, _) => self.residue(a).combine(1, &self.residue(b), -1),
            (Or | Xor, _) if self.graph.are_disjoint(a, b) => {
                self.residue(a).combine(1, &self.residue(b), 1)
            }
            (Xor, Some(k)) if k == max => self.residue(a).affine(-1, -1),
            (Mul, Some(k)) => self.residue(a).affine(to_signed(k, max).into(), 0),
            (Mul, None) => {
                let k = self.path.bounds(self.graph, a).single()?;
                self.residue(b).affine(to_signed(k, max).into(), 0)
            }
            (Shl, Some(k)) if k < width => self.residue(a).affine(1 << k, 0),
            (Concat, _) => {
                let high = self.residue(a);
                let low = self.reading(b, false)?;
                high.combine(1 << self.graph.width(b), &low, 1)
            }
            (Extract, _) if node.low_bit() == 0 => Some(self.residue(a)),
            (Extract, _) => Some(self.divide(a, false, 1 << node.low_bit())?.0),
            (LShr | AShr, Some(k)) if k < width => Some(self.divide(a, node.op == AShr, 1 << k)?.0),
            (UDiv, Some(k @ 1..)) => Some(self.divide(a, false, k.into())?.0),
            (URem, Some(k @ 1..)) => Some(self.divide(a, false, k.into())?.1),
            (SDiv | SRem, Some(k @ 1..)) if k < sign_bit(max) && self.bounds(a, true).0 >= 0 => {
                let (quotient, remainder) = self.divide(a, false, k.into())?;
                Some(if node.op == SDiv { quotient } else { remainder })
            }
            (And, Some(k)) if k < max && (k + 1).is_power_of_two() => {
                Some(self.divide(a, false, i128::from(k) + 1)?.1)
            }
            (And, Some(k)) if ((!k & max).wrapping_add(1)).is_power_of_two() => {
                let unit = i128::from(!k & max) + 1;
                self.divide(a, false, unit)?.0.affine(unit, 0)
            }
            (And | LShr | UDiv | URem, _) => self.at_most_operands(e),
            (Ite, _) => self.choice(e),
            _ => None,
        }
    }

    /// The quotient, rounded down, and the remainder.
    fn divide(&mut self, e: Expr, signed: bool, divisor: i128) -> Option<(Form, Form)> {
        let dividend = self.reading(e, signed)?;
        let (low, high) = self.bounds(e, signed);
        let bounds = (floor(low, divisor), floor(high, divisor));
        let quotient = self.variable(bounds, floor(self.current(e, signed), divisor), false);
        let remainder = dividend.combine(1, &quotient, -divisor)?;
        let rows = [remainder.affine(-1, divisor - 1)?, remainder.clone()];
        self.system.rows.extend(rows);
        Some((quotient, remainder))
    }

    /// An unknown for an operator whose result is no greater than an operand.
    fn at_most_operands(&mut self, e: Expr) -> Option<Form> {
        let node = self.graph.node(e);
        let [a, b, _] = node.args;
        let divides = self.bounds(b, false).0 > 0;
        let x = self.reading(a, false)?;
        let y = self.reading(b, false)?;
        let result = self.unknown(e, false);
        if node.op != Op::UDiv || divides {
            self.system.rows.push(result.below(&x, 0)?);
        }
        match node.op {
            Op::And => self.system.rows.push(result.below(&y, 0)?),
            Op::URem if divides => self.system.rows.push(result.below(&y, 1)?),
            _ => {}
        }
        Some(result)
    }

    fn choice(&mut self, e: Expr) -> Option<Form> {
        let [condition, then, otherwise] = self.graph.node(e).args;
        if let Some(truth) = self.path.bounds(self.graph, condition).single() {
            return Some(self.residue(if truth == 1 { then } else { otherwise }));
        }
        // Each choice can double the work, so a long chain of them is only an unknown.
        let mut chain = std::iter::successors(Some(e), |&e| {
            let node = self.graph.node(e);
            (node.op == Op::Ite).then_some(node.args[2])
        });
        if chain.nth(CHAIN).is_some() {
            return None;
        }
        let mut sides = [true, false].map(|truth| self.conjunction(condition, truth, 1));
        let signed = self.natural_reading(e);
        let then = self.reading(then, signed)?;
        let otherwise = self.reading(otherwise, signed)?;
        let result = self.unknown(e, signed);
        for (side, arm) in sides.iter_mut().zip([then, otherwise]) {
            side.extend([result.below(&arm, 0)?, arm.below(&result, 0)?]);
        }
        self.system.choices.push(sides);
        Some(result)
    }
}

/// Whether `e` is an input, or just puts input bytes together, and so is best left as one unknown.
fn is_word(graph: &Graph, e: Expr, depth: u32) -> bool {
    let node = graph.node(e);
    let part = |mut e: Expr| {
        e = graph.with_constant(e, Op::Shl).map_or(e, |(x, _)| x);
        e = graph.operands_if(e, Op::ZExt).map_or(e, |(x, _)| x);
        depth > 0 && is_word(graph, e, depth - 1)
    };
    match node.op {
        Op::Or | Op::Concat => part(node.args[0]) && part(node.args[1]),
        op => op == Op::Input,
    }
}
