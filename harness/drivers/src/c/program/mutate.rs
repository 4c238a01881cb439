//! Changes a program a little: the data in it, or its calls.

use fastrand::Rng;

use super::fit::{Scope, accepts};
use super::make::{Maker, Values};
use super::{Argument, Bytes, Leaf, MOST_CALLS, Place, Program};
use crate::c::api::{Api, Shape};
use crate::c::contracts::{Role, Size};

/// Mutates plain bytes, and says whether it has changed them.
pub type Edit<'a> = dyn FnMut(&mut Vec<u8>) -> bool + 'a;

/// What a mutation has to work with.
pub struct Mutation<'a> {
    pub rng: Rng,
    pub edit: &'a mut Edit<'a>,
    /// Another program of the corpus, encoded. Without one, only data and numbers change.
    pub donor: Option<&'a [u8]>,
    /// Says which programs a change of structure may lead to.
    pub allows: &'a dyn Fn(&Program) -> bool,
}

/// The part of all mutations, in hundredths, that change data where a program has some.
const DATA_SHARE: u8 = 70;

/// How likely an argument is to be chosen for an edit of its bytes.
fn weight(leaf: &Leaf<'_>) -> usize {
    let is_const = leaf.parameter.ty.data().is_none_or(|data| data.is_const);
    match leaf.argument {
        // Data that has grown is what the library parses, and room for output never does.
        Argument::Bytes(bytes) if is_const || bytes.padding <= 1 => {
            4 + 4 * bytes.data.len().min(64)
        }
        Argument::Bytes(bytes) => 1 + 2 * bytes.data.len().min(64),
        Argument::Strings(_) => 16,
        _ => usize::from(leaf.free_number().is_some()),
    }
}

fn choose<'a, T>(rng: &mut Rng, all: &'a [T], weight: impl Fn(&T) -> usize) -> Option<&'a T> {
    let total: usize = all.iter().map(&weight).sum();
    let mut left = rng.usize(..total.max(1));
    all.iter().find(|one| {
        left.checked_sub(weight(one))
            .map(|rest| left = rest)
            .is_none()
    })
}

impl Program {
    /// The argument with the longest data, of those that are likelier input than room for output.
    fn main_data<'a>(&'a self, api: &'a Api) -> Option<(Place, &'a Bytes)> {
        let leaves = self.leaves(api).into_iter().rev();
        let all = leaves.filter_map(|leaf| match leaf.argument {
            Argument::Bytes(bytes) => Some((weight(&leaf), leaf.place, bytes)),
            _ => None,
        });
        let (_, place, bytes) = all.max_by_key(|&(weight, _, bytes)| (weight, bytes.data.len()))?;
        Some((place, bytes))
    }

    /// Its main data, which is what other programs can take pieces of.
    pub fn material(&self, api: &Api) -> Vec<u8> {
        self.main_data(api)
            .map_or_else(Vec::new, |(_, bytes)| bytes.data.clone())
    }

    /// The same calls with other main data, if they take any.
    pub fn with_material(&self, api: &Api, data: &[u8]) -> Option<Self> {
        let bytes = Bytes {
            data: data.to_vec(),
            padding: 0,
        };
        let mut program = self.with(self.main_data(api)?.0, Argument::Bytes(bytes));
        program.fit(api);
        Some(program)
    }
}

impl Maker<'_> {
    /// It is none if the change that was drawn does not apply, or if the program would have calls or
    /// arguments that it may not have.
    pub fn mutate(&self, mut program: Program, mutation: &mut Mutation<'_>) -> Option<Program> {
        let Mutation {
            rng,
            edit,
            donor,
            allows,
        } = mutation;
        let total: usize = program.leaves(self.api).iter().map(weight).sum();
        let data_share = DATA_SHARE.min(total.min(100) as u8 * 2);
        let Some(donor) = donor.filter(|_| rng.u8(..100) >= data_share) else {
            self.edit_bytes(&mut program, rng, edit)?;
            program.fit(self.api);
            return Some(program);
        };
        self.reopen(&mut program);
        match rng.u8(..32) {
            0..9 => self.insert_call(&mut program, rng),
            9..12 => remove_call(&mut program, rng),
            12..18 => self.replace_argument(&mut program, rng),
            18..20 => self.resize(&mut program, rng),
            20..22 => self.repeat_calls(&mut program, rng),
            22 => self.feed_in_pieces(&mut program, rng),
            23..25 => self.replace_function(&mut program, rng),
            25 => self.pass_back(&mut program, rng),
            26 => move_call(&mut program, rng),
            27..30 => self.take_data(&mut program, &Program::decode(self.api, donor), rng),
            _ => self.take_calls(&mut program, Program::decode(self.api, donor), rng),
        }?;
        program.calls.truncate(MOST_CALLS);
        program.fit(self.api);
        allows(&program).then(|| {
            self.close(&mut program);
            program
        })
    }

    fn edit_bytes(&self, program: &mut Program, rng: &mut Rng, edit: &mut Edit<'_>) -> Option<()> {
        let leaves = program.leaves(self.api);
        let leaf = choose(rng, &leaves, weight)?;
        let (place, width) = (
            leaf.place,
            leaf.parameter.ty.integer().map_or(8, |own| own.bytes),
        );
        let has_changed = match program.at(place) {
            Argument::Bytes(bytes) => edit(&mut bytes.data),
            Argument::Strings(strings) => {
                let chosen = rng.usize(..strings.len().max(1));
                edit(strings.get_mut(chosen)?)
            }
            Argument::Number(number) => {
                let mut bytes = number.to_le_bytes()[..width.into()].to_vec();
                let has_changed = edit(&mut bytes);
                bytes.resize(8, 0);
                *number = i64::from_le_bytes(*bytes.first_chunk()?);
                has_changed
            }
            _ => false,
        };
        has_changed.then_some(())
    }

    /// Most often it is a call that goes on with an object which the program has.
    fn insert_call(&self, program: &mut Program, rng: &mut Rng) -> Option<()> {
        const TRIES: usize = 8;
        let count = program.calls.len();
        let at = if rng.bool() {
            count
        } else {
            rng.usize(..=count)
        };
        let scope = Scope::after(self.api, &program.calls[..at]);
        let goes_on = |&index: &usize| {
            let mut parameters = self.api.functions[index].parameters.iter();
            parameters.any(|own| {
                own.ty.class().is_some() && scope.iter().any(|made| accepts(self.api, own, made))
            })
        };
        let mut function = *rng.choice(&self.lots)?;
        if rng.u8(..8) != 0 {
            let mut drawn = (0..TRIES).filter_map(|_| rng.choice(&self.lots).copied());
            function = drawn.find(goes_on).unwrap_or(function);
        }
        if count == 0 || !goes_on(&function) && rng.bool() {
            *program = Program::default();
        }
        let at = at.min(program.calls.len());
        self.draft(program, at, Values::Any, rng)
            .add(function)
            .map(drop)
    }

    fn replace_argument(&self, program: &mut Program, rng: &mut Rng) -> Option<()> {
        let copy = program.clone();
        let leaves = copy.leaves(self.api);
        let can_vary = |leaf: &Leaf<'_>| match leaf.parameter.contract.role {
            Role::Number | Role::Within(..) => 4,
            Role::Object(_) => 2,
            Role::Nothing | Role::End(_) | Role::SameAs(_) | Role::Initialises => 0,
            _ => 1,
        };
        let leaf = choose(rng, &leaves, can_vary)?;
        let mut place = leaf.place;
        let function = copy.calls[place.call].function;
        let mut draft = self.draft(program, place.call, Values::Any, rng);
        let argument = match (leaf.argument, &leaf.parameter.ty.shape) {
            (Argument::Number(number), Shape::Integer(_)) if draft.rng.u8(..3) == 0 => {
                let changed = [
                    number ^ 1 << draft.rng.u8(..16),
                    number.wrapping_add(draft.rng.i64(-8..=16)),
                ];
                Argument::Number(changed[draft.rng.usize(..2)])
            }
            _ if leaf.parameter.contract.may_be_null() && draft.rng.u8(..4) == 0 => Argument::Null,
            (Argument::Callback(_), _) => Argument::Callback(draft.rng.i8(-1..=1)),
            _ if place.field.is_some() => draft.value(leaf.parameter)?,
            _ => draft.argument(function, place.argument, &[])?,
        };
        place.call = draft.at;
        *program.at(place) = argument;
        Some(())
    }

    /// Gives a buffer more or less room behind its data.
    fn resize(&self, program: &mut Program, rng: &mut Rng) -> Option<()> {
        let has_size = |leaf: &Leaf<'_>| {
            let role = &leaf.parameter.contract.role;
            let is_room = leaf.parameter.ty.data().is_some_and(|data| !data.is_const);
            usize::from(matches!(role, Role::Buffer(size) if *size != Size::Unknown))
                * if is_room { 8 } else { 1 }
        };
        let place = choose(rng, &program.leaves(self.api), has_size)?.place;
        let (is_step, step) = (rng.bool(), rng.isize(-4..=4));
        let room = self.draft(program, 0, Values::Any, rng).room();
        if let Argument::Bytes(bytes) = program.at(place) {
            bytes.padding = if is_step {
                bytes.padding.saturating_add_signed(step)
            } else {
                room
            };
        }
        Some(())
    }

    /// Puts a copy of `count` calls after them. The copies make objects of their own.
    fn copy_calls(
        &self,
        program: &mut Program,
        start: usize,
        count: usize,
        rng: &mut Rng,
    ) -> Option<()> {
        let mut copies = Program {
            calls: program.calls.get(start..start + count)?.to_vec(),
        };
        self.rename(&mut copies, program, rng)?;
        program
            .calls
            .splice(start + count..start + count, copies.calls);
        Some(())
    }

    /// Gives what the `guest` makes ids that the `host` does not use.
    fn rename(&self, guest: &mut Program, host: &mut Program, rng: &mut Rng) -> Option<()> {
        let mut draft = self.draft(host, 0, Values::Any, rng);
        let made = guest.calls.iter().flat_map(|call| call.made(self.api));
        let names: Vec<_> = made
            .map(|made| Some((made.id, draft.new_id()?)))
            .collect::<Option<_>>()?;
        for call in &mut guest.calls {
            let arguments = call
                .arguments
                .iter_mut()
                .filter_map(|argument| match argument {
                    Argument::Object(id) | Argument::New { id, .. } => Some(id),
                    _ => None,
                });
            for id in arguments.chain(&mut call.result) {
                *id = names
                    .iter()
                    .find(|(old, _)| old == id)
                    .map_or(*id, |&(_, new)| new);
            }
        }
        Some(())
    }

    /// As a caller's loop does.
    fn repeat_calls(&self, program: &mut Program, rng: &mut Rng) -> Option<()> {
        let start = rng.choice(0..program.calls.len())?;
        let count = [1, 1, 2, 2, 3, 4][rng.usize(..6)].min(program.calls.len() - start);
        (0..1 << rng.u8(..4)).try_for_each(|_| self.copy_calls(program, start, count, rng))
    }

    /// Cuts the data of a call in two, and makes the call, and perhaps the next, once for each part.
    fn feed_in_pieces(&self, program: &mut Program, rng: &mut Rng) -> Option<()> {
        let leaves = program.leaves(self.api);
        let length = |leaf: &Leaf<'_>| leaf.contents().map_or(0, |bytes| bytes.data.len() - 1);
        let leaf = choose(rng, &leaves, length)?;
        let (mut place, mut first) = (leaf.place, leaf.contents()?.clone());
        let second = Bytes {
            data: first.data.split_off(rng.usize(1..first.data.len())),
            padding: std::mem::take(&mut first.padding),
        };
        let count = rng.usize(1..=2).min(program.calls.len() - place.call);
        self.copy_calls(program, place.call, count, rng)?;
        *program.at(place) = Argument::Bytes(first);
        place.call += count;
        *program.at(place) = Argument::Bytes(second);
        Some(())
    }

    /// Gives the data of one call to another function, whose result takes the place of the first's.
    fn replace_function(&self, program: &mut Program, rng: &mut Rng) -> Option<()> {
        const TRIES: usize = 32;
        let at = rng.choice(0..program.calls.len())?;
        let old = program.calls.remove(at);
        let before = &self.api.functions[old.function];
        let first_class = |index: usize| {
            self.api.functions[index]
                .parameters
                .first()
                .map(|own| own.ty.class())
        };
        let is_alike = |&index: &usize| {
            self.api.functions[index].result.class() == before.result.class()
                && first_class(index) == first_class(old.function)
        };
        let function = (0..TRIES)
            .filter_map(|_| rng.choice(&self.lots).copied())
            .find(is_alike)?;
        let mut draft = self.draft(program, at, Values::Any, rng);
        old.made(self.api).for_each(|made| draft.reserve(made.id));
        let at = draft.add(function)?;
        let new = &mut program.calls[at];
        new.result = old.result.or(new.result);
        let mut unused = old.arguments;
        // A buffer that kept a string's terminator would hide a read past its end.
        for (parameter, argument) in before.parameters.iter().zip(&mut unused) {
            if let (Role::String, Argument::Bytes(bytes)) = (&parameter.contract.role, argument) {
                bytes.padding = 0;
            }
        }
        for argument in &mut new.arguments {
            let kind = std::mem::discriminant(&*argument);
            let alike = unused
                .iter()
                .position(|own| std::mem::discriminant(own) == kind);
            if let Some(index) = alike.filter(|_| !matches!(argument, Argument::Record(_))) {
                *argument = unused.remove(index);
            }
        }
        Some(())
    }

    /// Passes a call a string that one of its own objects has lent. The program ends there: the call
    /// may keep the pointer, and then a later fault would be the caller's.
    fn pass_back(&self, program: &mut Program, rng: &mut Rng) -> Option<()> {
        let is_text = |leaf: &Leaf<'_>| {
            let has_object = program.calls[leaf.place.call].taken().next().is_some();
            usize::from(
                leaf.parameter.contract.role == Role::String
                    && leaf.place.field.is_none()
                    && has_object,
            )
        };
        let mut place = choose(rng, &program.leaves(self.api), is_text)?.place;
        let call = &program.calls[place.call];
        let (function, (_, lender)) = (call.function, rng.choice(Vec::from_iter(call.taken()))?);
        let mut draft = self.draft(program, place.call, Values::Any, rng);
        let lent = draft.lent_text(function, place.argument, lender)?;
        place.call = draft.at;
        *program.at(place) = lent;
        program.calls.truncate(place.call + 1);
        Some(())
    }

    fn take_data(&self, program: &mut Program, donor: &Program, rng: &mut Rng) -> Option<()> {
        let data = choose(rng, &donor.leaves(self.api), weight)?
            .contents()?
            .data
            .clone();
        let place = choose(rng, &program.leaves(self.api), weight)?.place;
        match program.at(place) {
            Argument::Bytes(bytes) => bytes.data = data,
            _ => return None,
        }
        Some(())
    }

    /// Goes on as the donor does from some call, with this program's objects in place of its own.
    fn take_calls(&self, program: &mut Program, mut donor: Program, rng: &mut Rng) -> Option<()> {
        self.reopen(&mut donor);
        self.rename(&mut donor, program, rng)?;
        let scope = Scope::after(self.api, &program.calls);
        let mut tail = donor.calls.split_off(rng.choice(0..donor.calls.len())?);
        for call in &mut tail {
            let parameters = &self.api.functions[call.function].parameters;
            for (index, id) in Vec::from_iter(call.taken()) {
                if donor.origin(self.api, id).is_some() {
                    let fitting = scope
                        .iter()
                        .filter(|made| accepts(self.api, &parameters[index], made));
                    call.arguments[index] =
                        Argument::Object(rng.choice(Vec::from_iter(fitting))?.id);
                }
            }
        }
        program.calls.extend(tail);
        Some(())
    }
}

fn remove_call(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let start = rng.choice(0..program.calls.len())?;
    let end = if rng.u8(..4) == 0 {
        rng.usize(start..program.calls.len())
    } else {
        start
    };
    program.calls.drain(start..=end);
    Some(())
}

fn move_call(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let call = program.calls.remove(rng.choice(0..program.calls.len())?);
    program
        .calls
        .insert(rng.usize(..=program.calls.len()), call);
    Some(())
}
