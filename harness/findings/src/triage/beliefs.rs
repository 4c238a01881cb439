//! Finds what the code takes for granted where a fault breaks just that: an invariant of its own
//! fields, an assertion about its arguments, or a pointer that is never null.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use ucsan_explorer::{Extent, Origin, Storage, Witness};
use ucsan_program::{FunctionId, GlobalId, Language, SiteId};
use ucsan_runtime::abi::{Code, Op, mask};
use ucsan_solver::{Answer, Byte, Mode, Pins, Solver};

use super::causes;
use crate::AssumptionKind::{Invariant, Precondition};
use crate::view::{Form, Leaf, Target, View, bytes};
use crate::{Finding, Library, source};

/// A test that lets through no more than this many bad values was meant to let through none.
const NEAR_MISS: u128 = 16;
/// A length of this much comes from arithmetic that wrapped.
const WRAPPED: u64 = 1 << 31;
/// A test this many lines before a fault is part of its statement.
const STATEMENT_LINES: u32 = 3;

/// Parts of the input, by object and offset.
type Parts<'a> = BTreeMap<(usize, i64), &'a Leaf>;

pub(super) struct Beliefs<'a> {
    view: &'a View<'a>,
    witness: &'a Witness,
    /// The conditions that the fault needs, with what each reads.
    needed: BTreeMap<usize, Parts<'a>>,
}

impl<'a> Beliefs<'a> {
    pub fn new(view: &'a View<'a>, witness: &'a Witness, needed: &[usize]) -> Self {
        let parts = |&index: &usize| (index, view.parts_in(&witness.formula, &[index]));
        Self {
            view,
            witness,
            needed: needed.iter().map(parts).collect(),
        }
    }

    /// The last condition, and those that share input with it, directly or through others.
    pub fn decisive(&self) -> Vec<usize> {
        let Some((&last, parts)) = self.needed.last_key_value() else {
            return Vec::new();
        };
        let mut reached: BTreeSet<_> = parts.keys().collect();
        let mut found = BTreeSet::from([last]);
        loop {
            let before = found.len();
            for (&index, parts) in self.needed.iter().rev() {
                if parts.keys().any(|part| reached.contains(part)) && found.insert(index) {
                    reached.extend(parts.keys());
                }
            }
            if found.len() == before {
                return found.into_iter().collect();
            }
        }
    }

    pub fn grade(&self, finding: &mut Finding, library: &Library) {
        let program = self.view.program;
        let unit = self
            .witness
            .stack
            .last()
            .and_then(|site| program.unit(site.unit()));
        if unit.is_some_and(|unit| unit.language == Language::Rust) {
            return;
        }
        let code = super::code_of(self.witness);
        if matches!(code, Some(Code::NullDereference | Code::Signal))
            && let Some((pointer, length)) = self.null_buffer()
        {
            let text = format!("`{pointer}` can be null although `{length}` is not 0");
            finding.assume(Precondition, text);
        }
        let mut deciding: Vec<usize> = self.needed.keys().copied().collect();
        match code {
            Some(Code::Abort) if self.is_precondition() => {
                finding.assume(
                    Precondition,
                    "a caller breaks what the assertion requires of it",
                );
            }
            Some(Code::NullDereference) => deciding = self.beside_the_null_test(finding),
            Some(Code::OutOfBounds) if self.is_near_miss() || self.is_wrapped_size() => {
                finding.evident = true;
                return;
            }
            Some(Code::OutOfBounds | Code::DivisionByZero | Code::DivisionOverflow) => {
                deciding = self.decisive();
            }
            _ => {}
        }
        // Callers can be asked for sensible arguments, but not for what a buffer holds.
        let mut read = self
            .decisive()
            .into_iter()
            .flat_map(|index| self.needed[&index].keys());
        let region = self
            .witness
            .fault
            .as_ref()
            .and_then(|fault| fault.region.as_ref());
        let buffer = region.and_then(|region| match region.storage {
            Storage::Input(object) if object < self.view.objects.len() && self.is_data(object) => {
                Some(object)
            }
            _ => None,
        });
        finding.evident = buffer.is_some() && read.any(|&(object, _)| self.is_data(object))
            || region.is_some_and(|region| !region.freed.is_empty());
        if let Some(object) = buffer.filter(|_| region.is_some_and(|region| region.offset < 0))
            && self
                .needed
                .values()
                .flat_map(Parts::values)
                .all(|leaf| leaf.form == Form::Pointer)
        {
            let name = self.view.handle(object);
            let text =
                format!("nothing lies before `{name}`, although the code always looks there");
            finding.assume(Precondition, text);
        }
        let parts = deciding.iter().rev().flat_map(|index| &self.needed[index]);
        let places = parts.clone().map(|(&place, _)| place);
        let mut places = places.chain(buffer.map(|object| (object, 0)));
        if let Some(object) = places.find_map(|place| self.cast_handle(place)) {
            let name = self.view.handle(object);
            let text = format!("a caller can set what lies past the declared type of `{name}`");
            finding.assume(Invariant, text);
        }
        if let Some(name) = parts
            .clone()
            .find_map(|(&(object, _), _)| self.unset_global(object))
        {
            let text =
                format!("nothing has set the global `{name}` yet, although other functions use it");
            finding.assume(Precondition, text);
        }
        if let Some((&(object, _), leaf)) =
            { parts }.find(|&(&part, leaf)| self.is_own_state(part, leaf, library))
        {
            let binding = self.view.binding(object, leaf, 24);
            let (name, value) = (binding.name, binding.value);
            let text = format!("`{name}`, which the library itself sets, can be {value} here");
            finding.assume(Invariant, text);
        }
    }

    /// The names of a null parameter that the path used, and of a length after it that is not zero.
    fn null_buffer(&self) -> Option<(&str, &str)> {
        let all: Vec<_> = (0..self.witness.conditions.len()).collect();
        let used = self.view.parts_in(&self.witness.formula, &all);
        let value = |wanted: usize| {
            let objects = &self.view.input.objects;
            let origin = Origin::Parameter {
                index: wanted as u32,
            };
            let at = objects.iter().position(|object| object.origin == origin)?;
            let leaf = used.get(&(at, 0))?;
            Some((leaf.form, bytes::number(&objects[at], 0, leaf.size)))
        };
        let pairs = self.view.signature.as_ref()?.parameters.windows(2);
        pairs.enumerate().find_map(|(index, pair)| {
            let name = pair[1].name.to_lowercase();
            let is_length = name.contains("size") || name.contains("len");
            (is_length
                && value(index)? == (Form::Pointer, 0)
                && matches!(value(index + 1)?, (Form::Scalar, 1..)))
            .then_some((&*pair[0].name, &*pair[1].name))
        })
    }

    /// The struct past whose end a place lies or is reached. That is how a handle looks which the
    /// library casts to a larger type of its own.
    fn cast_handle(&self, (mut object, mut offset): (usize, i64)) -> Option<usize> {
        while let Origin::Pointee {
            parent,
            offset: at,
            extent,
            ..
        } = self.view.input.objects[object].origin
            && parent < object
        {
            let ty = self.view.objects[object].ty.as_ref();
            let record = ty.filter(|ty| matches!(ty.shape(), ucsan_program::Shape::Record { .. }));
            let size = record.and_then(|ty| ty.size());
            if extent == Extent::Lazy && size.is_some_and(|size| offset >= size as i64) {
                return Some(object);
            }
            (object, offset) = (parent, at.into());
        }
        None
    }

    /// The name of a global that has its initial value, if a function that is not running uses it.
    fn unset_global(&self, object: usize) -> Option<String> {
        let (program, own) = (self.view.program, &self.view.input.objects[object]);
        let Origin::Global { global } = own.origin else {
            return None;
        };
        let found = program
            .global(global)
            .filter(|_| bytes::is_initialiser(program, own))?;
        let running: Vec<_> = (self.witness.stack.iter())
            .filter_map(|&site| source::owner(program, site))
            .collect();
        let uses_it = |id: FunctionId, index: u32| {
            let used = GlobalId::new(id.unit(), index);
            used == global
                || !found.local
                    && program
                        .global(used)
                        .is_some_and(|used| used.symbol == found.symbol)
        };
        let mut others = program.entries().filter(|(id, _)| !running.contains(id));
        let is_shared = others.any(|(id, function)| {
            let mut uses = function.body.iter().flat_map(|body| &body.uses_globals);
            uses.any(|&index| uses_it(id, index))
        });
        is_shared.then(|| self.view.name(object))
    }

    /// Whether it is reached through a field that the library sets, and is no buffer or length of one.
    fn is_own_state(&self, (object, offset): (usize, i64), leaf: &Leaf, library: &Library) -> bool {
        let counts = |other: &ucsan_explorer::InputObject| {
            matches!(other.origin, Origin::Pointee { extent: Extent::Counted { object: holder, offset: at, .. }, .. }
                if (holder, i64::from(at)) == (object, offset))
        };
        if self.is_data(object) || self.view.input.objects.iter().any(counts) {
            return false;
        }
        let path = leaf.path.to_string().replace("->", ".");
        let names = path.split('.').skip(1);
        names
            .filter_map(|rest| {
                rest.split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
            })
            .any(|name| library.maintains(self.view.program, name))
    }

    /// Whether an object is a buffer of plain values, or a string.
    fn is_data(&self, object: usize) -> bool {
        let shape = self.view.objects[object].ty.as_ref().map(|ty| ty.shape());
        !matches!(shape, Some(ucsan_program::Shape::Record { .. }))
            && matches!(
                self.view.input.objects[object].origin,
                Origin::Pointee {
                    extent: Extent::Counted { .. } | Extent::String { .. },
                    ..
                }
            )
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

    fn is_on_stack(&self, index: usize, frames: usize) -> bool {
        let owner = |&site: &SiteId| source::owner(self.view.program, site);
        let test = self.witness.conditions[index];
        let mut stack = self.witness.stack.iter().take(frames);
        test.taken.is_some() && stack.any(|site| owner(site) == owner(&test.site))
    }

    /// Whether an assertion is the first and only test of some arguments or fields.
    fn is_precondition(&self) -> bool {
        let Some((_, parts)) = self.needed.last_key_value() else {
            return false;
        };
        let line = |site: SiteId| self.view.program.locations(site).next().map(|at| at.line);
        let own_line = self.witness.stack.first().and_then(|&site| line(site));
        let is_own = |index: usize| line(self.witness.conditions[index].site) == own_line;
        let inside = self.witness.inside.as_deref();
        inside.is_some_and(|name| name.contains("assert"))
            && parts.keys().all(|&(object, _)| !self.is_data(object))
            && self.decisive().into_iter().all(is_own)
    }

    /// The conditions but for a test that shows that the code expects the pointer to be null.
    /// A test in a function that has returned since shows no such thing of its callers.
    fn beside_the_null_test(&self, finding: &mut Finding) -> Vec<usize> {
        let nulls = self.needed.iter().filter_map(|(&index, parts)| {
            let (&(object, offset), &leaf) =
                parts.first_key_value().filter(|_| parts.len() == 1)?;
            let is_null =
                leaf.form == Form::Pointer && self.view.target(object, offset) == Target::Null;
            (is_null && self.witness.conditions[index].taken.is_some()).then_some((index, leaf))
        });
        let nulls: Vec<_> = nulls.collect();
        let expected = nulls
            .iter()
            .rfind(|&&(index, _)| self.is_on_stack(index, usize::MAX));
        let all: Vec<_> = (0..self.witness.conditions.len()).collect();
        let mentioned = self.view.parts_in(&self.witness.formula, &all);
        let argument = mentioned.iter().find_map(|(&(object, offset), &leaf)| {
            let origin = &self.view.input.objects[object].origin;
            let is_pointer =
                matches!(origin, Origin::Parameter { .. }) && leaf.form == Form::Pointer;
            (is_pointer && self.view.target(object, offset) == Target::Null).then_some(leaf)
        });
        let null = nulls.last().map(|&(_, leaf)| leaf);
        if let (None, Some(leaf)) = (expected, null.or(argument)) {
            let text = format!(
                "`{}` can be null, which nothing on this stack expects",
                leaf.path
            );
            finding.assume(Precondition, text);
        }
        let differs = |index: &usize| {
            expected.is_none_or(|(test, _)| self.needed[index].keys().ne(self.needed[test].keys()))
        };
        self.needed.keys().copied().filter(differs).collect()
    }

    fn check(&self) -> Option<(usize, &Parts<'a>)> {
        let check = causes::broken_check(self.view.program, self.witness)?;
        Some((check, self.needed.get(&check)?))
    }

    /// Whether a length wrapped although its own statement tests what it is made of.
    fn is_wrapped_size(&self) -> bool {
        let Some((_, read)) = self.check() else {
            return false;
        };
        let tests_it = |(&index, parts): (&usize, &Parts<'_>)| {
            self.is_beside_fault(index)
                && parts.keys().filter(|part| read.contains_key(part)).count() > 1
        };
        let fault = self.witness.fault.as_ref();
        fault.is_some_and(|fault| fault.length >= WRAPPED) && self.needed.iter().any(tests_it)
    }

    /// Whether the faulting function bounds the index from above, and by a little too much.
    fn is_near_miss(&self) -> bool {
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
        let in_loop = self
            .witness
            .conditions
            .iter()
            .filter(|other| other.site == site)
            .count()
            > 1;
        let (holder, width) = (
            &self.view.input.objects[object],
            8 * leaf.size.min(8) as u32,
        );
        let (value, most) = (bytes::number(holder, offset, leaf.size), mask(width) >> 1);
        if in_loop
            || leaf.form != Form::Scalar
            || width == 0
            || value.saturating_add(NEAR_MISS) >= most
        {
            return false;
        }
        let mut solver = Solver::new(Mode::Auto);
        solver.set_timeout(Duration::from_millis(50));
        solver.begin_path();
        let Ok(roots) = solver.import(&self.witness.formula, &bytes::reader(self.view.input))
        else {
            return false;
        };
        let first = Byte {
            object: holder.key,
            offset: offset as i32,
        };
        let index = solver.input(first, width / 8, value);
        let beyond = solver.constant(width, value + NEAR_MISS);
        let far = solver.binary(Op::Slt, beyond, index);
        solver.assume(roots[check]);
        let unbounded = matches!(solver.solve(&[far], Pins::Keep), Answer::Sat(_));
        solver.assume(roots[test]);
        unbounded && solver.solve(&[far], Pins::Keep) == Answer::Unsat
    }
}
