//! What lowering an expression gathers: the goals, and the parts of the input that they read.

use std::collections::{BTreeMap, HashMap};

use ucsan_model::Input;
use ucsan_runtime::abi::Op;
use ucsan_solver::{Byte, Expr, Mode, Solver};

use super::error::{ConstraintError, Result};
use super::kinds::Lvalue;
use crate::view::{View, byte_of};

pub(super) struct Lowering<'a> {
    pub view: &'a View<'a>,
    pub solver: Solver,
    /// The view's objects, then those that expressions brought in.
    pub input: Input,
    /// The initialisers of the globals in use, by object.
    pub initial: HashMap<usize, Vec<u8>>,
    /// All that must hold.
    pub goals: Vec<Expr>,
    /// The numbers that were read, by their first byte and bit, and whether each is signed.
    pub scalars: BTreeMap<(Byte, u32), (Expr, bool)>,
    /// The pointers that were read, each with the address that it should have unless it is null.
    pub pointers: BTreeMap<Byte, (Expr, u64)>,
    /// The constants of the enums that the expression has named so far.
    pub enumerators: HashMap<String, i128>,
}

impl<'a> Lowering<'a> {
    pub fn new(view: &'a View<'a>) -> Self {
        let mut solver = Solver::new(Mode::Auto);
        solver.set_timeout(std::time::Duration::from_secs(20));
        Self {
            view,
            solver,
            input: view.input.clone(),
            initial: HashMap::new(),
            goals: Vec::new(),
            scalars: BTreeMap::new(),
            pointers: BTreeMap::new(),
            enumerators: HashMap::new(),
        }
    }

    /// The value that a byte has before any change.
    pub fn current(&self, object: usize, offset: i64) -> u8 {
        let stored = &self.input.objects[object];
        match self
            .initial
            .get(&object)
            .and_then(|all| all.get(offset as usize))
        {
            Some(&initial) if !stored.span().contains(&offset) => initial,
            _ => stored.byte(offset),
        }
    }

    /// Adds the goal that a value compares so with a constant.
    pub fn require(&mut self, op: Op, value: Expr, constant: u128) {
        let constant = self.solver.constant(self.solver.width(value), constant);
        self.goals.push(self.solver.binary(op, value, constant));
    }

    pub fn first_byte(&self, lvalue: &Lvalue) -> Byte {
        byte_of(&self.input.objects[lvalue.object], lvalue.offset)
    }

    pub fn bytes(&mut self, lvalue: &Lvalue, size: u64) -> Result<Expr> {
        if !(1..=16).contains(&size) {
            return Err(ConstraintError::BadSize(size).into());
        }
        let offsets = (lvalue.offset..lvalue.offset + size as i64).rev();
        let current = offsets.map(|offset| self.current(lvalue.object, offset));
        let current = current.fold(0, |value, byte| value << 8 | u128::from(byte));
        let first = self.first_byte(lvalue);
        Ok(self.solver.input(first, size as u32, current))
    }

    /// Reads a number, and notes that it should stay near its value.
    pub fn scalar(&mut self, lvalue: &Lvalue, size: u64, signed: bool) -> Result<Expr> {
        let first = self.first_byte(lvalue);
        let Some((low, width)) = lvalue.bits.filter(|&(_, width)| (1..=120).contains(&width))
        else {
            let whole = self.bytes(lvalue, size)?;
            self.scalars.entry((first, 0)).or_insert((whole, signed));
            return Ok(whole);
        };
        let size = (low + width).div_ceil(8);
        let whole = self.bytes(lvalue, size.into())?;
        // The bits around a bit-field belong to other fields.
        for bit in (0..low).chain(low + width..8 * size) {
            let other = self.solver.extract(whole, bit, 1);
            self.scalars
                .entry((first, 128 + bit))
                .or_insert((other, false));
        }
        let field = self.solver.extract(whole, low, width);
        self.scalars.insert((first, low), (field, signed));
        Ok(field)
    }
}
