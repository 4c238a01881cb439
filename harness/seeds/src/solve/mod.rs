//! Edits a seed by constraints, without running the program.

mod arithmetic;
mod expression;
mod kinds;
mod lower;
mod nearest;
mod parse;
mod places;

use std::path::Path;

use ucsan_solver::Answer;

use crate::view::{View, bytes};
use crate::{BoundSeed, Error, Seed};
pub use expression::Expression;
use expression::Node;
use lower::Lowering;
use ucsan_model::SourceMap;

/// Finds the input nearest to a seed's that satisfies some constraints.
pub struct SeedSolver<'a> {
    seed: &'a BoundSeed<'a>,
    view: View<'a>,
    constraints: Vec<Node>,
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
        self.checked(Node::Name(name.to_owned()))
    }

    /// A field of an object, by its number in [`describe`](Self::describe) and a path such as `origin.x`.
    pub fn field(&self, object: usize, path: &str) -> Result<Expression, Error> {
        let dot = if path.starts_with('[') { "" } else { "." };
        self.checked(
            format!("object({object}){dot}{path}")
                .parse::<Expression>()?
                .0,
        )
    }

    /// The result of the `n`-th call, from 0, that did not really run.
    pub fn external_return(&self, n: usize) -> Result<Expression, Error> {
        self.checked(Node::Call("result".into(), Some(n)))
    }

    /// Adds a constraint. One that names something unknown is refused, with the valid names.
    pub fn add(&mut self, constraint: Expression) -> Result<(), Error> {
        self.lowering()
            .condition(&constraint.0)
            .map_err(Error::Input)?;
        self.constraints.push(constraint.0);
        Ok(())
    }

    /// Also requires the seed's own path, so that any answer fails as the seed does.
    pub fn keep_path(&mut self) -> Result<(), Error> {
        if self.seed.seed.conditions.is_none() {
            return Err(Error::Input(
                "this seed has no path to keep: it was edited off it, or it was too long to store; \
                 start from the finding's own seed"
                    .into(),
            ));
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
        let (mut lowering, formula) = (self.lowering(), self.seed.seed.formula());
        if self.keep_path {
            let path = lowering
                .solver
                .import(&formula, &bytes::reader(self.view.input));
            let path =
                path.map_err(|cause| Error::Input(format!("the seed is damaged: {cause}")))?;
            for condition in path {
                let is_truth = lowering.solver.width(condition) == 1;
                // After an edit by hand, the bytes may no longer follow the path.
                match is_truth.then(|| lowering.solver.value(condition)) {
                    Some(1) => lowering.solver.assume(condition),
                    Some(_) => lowering.goals.push(condition),
                    None => {
                        return Err(Error::Input(
                            "the seed is damaged: a condition is not a truth value".into(),
                        ));
                    }
                }
            }
        }
        for constraint in &self.constraints {
            let goal = lowering.condition(constraint).map_err(Error::Input)?;
            lowering.goals.push(goal);
        }
        let input = match lowering.solve() {
            Answer::Sat(changes) => lowering.apply(&changes).map_err(Error::Input)?,
            Answer::Unsat => return Ok(None),
            Answer::Unknown => {
                let why = "the solver gave up before it could decide; simplify the constraints";
                return Err(Error::Input(why.into()));
            }
        };
        let (mut seed, solver) = (self.seed.seed.clone(), &mut lowering.solver);
        solver.begin_path();
        let path = solver.import(&formula, &bytes::reader(&input));
        if !path.is_ok_and(|path| {
            path.into_iter()
                .all(|condition| solver.value(condition) == 1)
        }) {
            seed.forget_path();
        }
        let program = self.view.program;
        seed.set_input(
            &View::new(program, self.seed.task.entry, &input),
            &SourceMap::new(program, &ucsan_model::SourceFiles::default()),
        );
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
        let ty = self
            .view
            .objects
            .get(object)
            .and_then(|typed| typed.ty.as_ref());
        let paths = ty.into_iter().flat_map(|ty| kinds::paths_in(ty, 16));
        let paths = paths.map(|path| path.trim_start_matches('.').to_owned());
        paths.filter(|path| !path.is_empty()).collect()
    }

    fn lowering(&self) -> Lowering<'_> {
        Lowering::new(&self.view, self.seed.task.entry)
    }

    fn checked(&self, node: Node) -> Result<Expression, Error> {
        self.lowering().check(&node).map_err(Error::Input)?;
        Ok(Expression(node))
    }
}
