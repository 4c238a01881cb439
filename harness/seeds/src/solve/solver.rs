//! Gathers constraints, and makes a new seed of their answer.

use std::path::Path;

use ucsan_model::{SourceFiles, SourceMap};
use ucsan_solver::Answer;

use super::expression::{Expression, Syntax};
use super::kinds;
use super::state::Lowering;
use crate::error::Error;
use crate::file::{BoundSeed, Seed};
use crate::view::{View, reader};

/// Finds the input nearest to a seed's that satisfies some constraints.
pub struct SeedSolver<'a> {
    seed: &'a BoundSeed<'a>,
    view: View<'a>,
    constraints: Vec<Syntax>,
    keep_path: bool,
}

impl<'a> SeedSolver<'a> {
    pub fn new(seed: &'a BoundSeed<'a>) -> Self {
        Self {
            seed,
            view: seed.view(),
            constraints: Vec::new(),
            keep_path: false,
        }
    }

    /// A parameter of the entry.
    pub fn param(&self, name: &str) -> Result<Expression, Error> {
        self.checked(Syntax::Name(name.to_owned()))
    }

    /// A field of an object, by its number in [`describe`](Self::describe) and a path such as `origin.x`.
    pub fn field(&self, object: usize, path: &str) -> Result<Expression, Error> {
        let dot = if path.starts_with('[') { "" } else { "." };
        let expression: Expression = format!("object({object}){dot}{path}").parse()?;
        self.checked(expression.0)
    }

    /// The result of the `n`-th call, from 0, that did not really run.
    pub fn external_return(&self, n: usize) -> Result<Expression, Error> {
        self.checked(Syntax::Call("result".into(), Some(n)))
    }

    /// Adds a constraint. One that names something unknown is refused, with the valid names.
    pub fn add(&mut self, constraint: Expression) -> Result<(), Error> {
        Lowering::new(&self.view).condition(&constraint.0)?;
        self.constraints.push(constraint.0);
        Ok(())
    }

    /// Also requires the seed's own path, so that any answer fails as the seed does.
    pub fn keep_path(&mut self) -> Result<(), Error> {
        if self.seed.seed.conditions.is_none() {
            return Err(Error::NoPath);
        }
        self.keep_path = true;
        Ok(())
    }

    /// Drops all constraints, and the path.
    pub fn reset(&mut self) {
        (self.constraints, self.keep_path) = (Vec::new(), false);
    }

    /// The edited seed; none if it is proved that no input will do.
    pub fn solve(&self) -> Result<Option<Seed>, Error> {
        let mut lowering = Lowering::new(&self.view);
        let formula = self.seed.seed.formula();
        if self.keep_path {
            for condition in lowering.solver.import(&formula, &reader(self.view.input))? {
                if lowering.solver.width(condition) != 1 {
                    return Err(Error::DamagedCondition);
                }
                // After an edit by hand, the bytes may no longer follow the path.
                match lowering.solver.value(condition) {
                    1 => lowering.solver.assume(condition),
                    _ => lowering.goals.push(condition),
                }
            }
        }
        for constraint in &self.constraints {
            let goal = lowering.condition(constraint)?;
            lowering.goals.push(goal);
        }
        let input = match lowering.solve() {
            Answer::Sat(changes) => lowering.apply(&changes)?,
            Answer::Unsat => return Ok(None),
            Answer::Unknown => return Err(Error::Undecided),
        };
        let (mut seed, solver) = (self.seed.seed.clone(), &mut lowering.solver);
        solver.begin_path();
        let path = solver.import(&formula, &reader(&input));
        if !path.is_ok_and(|path| path.iter().all(|&condition| solver.value(condition) == 1)) {
            seed.forget_path();
        }
        let program = self.view.program;
        let view = View::new(program, self.view.entry, &input);
        seed.set_input(&view, &SourceMap::new(program, &SourceFiles::default()));
        Ok(Some(seed))
    }

    /// Solves, and writes the seed if there is one.
    pub fn save(&self, path: &Path) -> Result<Option<Seed>, Error> {
        let seed = self.solve()?;
        seed.iter().try_for_each(|seed| seed.save(path))?;
        Ok(seed)
    }

    /// The seed's entry, types and objects, as `cargo ucsan seed report` prints them.
    pub fn describe(&self) -> String {
        crate::describe::describe(self.seed).to_string()
    }

    /// The paths that [`field`](Self::field) accepts for an object. Of an array, that is its first element.
    pub fn available_fields(&self, object: usize) -> Vec<String> {
        let typed = self.view.objects.get(object);
        let ty = typed.and_then(|typed| typed.ty.as_ref());
        let paths = ty.into_iter().flat_map(|ty| kinds::paths_in(ty, 16));
        let paths = paths.map(|path| path.trim_start_matches('.').to_owned());
        paths.filter(|path| !path.is_empty()).collect()
    }

    fn checked(&self, syntax: Syntax) -> Result<Expression, Error> {
        Lowering::new(&self.view).check(&syntax)?;
        Ok(Expression(syntax))
    }
}
