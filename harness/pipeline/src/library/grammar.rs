//! Programs of calls as the fast tier's inputs.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use ucsan_drivers::c::Api;
use ucsan_drivers::c::program::{Maker, Mutation, Program};
use ucsan_explorer::{Edit, FastFault, Grammar};
use ucsan_triage::calls::{Suspect, is_plain};

/// How many programs are kept for one place. They differ in their calls.
const FOR_A_PLACE: usize = 24;

pub(super) struct Programs<'a> {
    api: &'a Api,
    maker: &'a Maker<'a>,
    first: Vec<Program>,
    /// Until then programs stay plain. Only their faults can be shown, so the coverage that the
    /// search builds on should be theirs.
    plain_until: Instant,
    faults: Mutex<HashMap<u64, Vec<Ranked>>>,
    /// The latest program that faulted, with room for its outputs. It runs next, since the search keeps
    /// no program that faults, however far it came.
    retry: Mutex<Option<Program>>,
}

struct Ranked {
    /// The least is the likeliest to be a bug of the library's: a plain and short program with data.
    rank: (bool, bool, usize, usize),
    suspect: Suspect,
}

impl<'a> Programs<'a> {
    pub fn new(
        api: &'a Api,
        maker: &'a Maker<'a>,
        first: Vec<Program>,
        plain_until: Instant,
    ) -> Self {
        Self {
            api,
            maker,
            first,
            plain_until,
            faults: Mutex::default(),
            retry: Mutex::default(),
        }
    }

    /// For each place, the programs that faulted there, the likeliest first.
    pub fn into_suspects(self) -> Vec<Vec<Suspect>> {
        let faults = self
            .faults
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner);
        let mut groups: Vec<_> = faults.into_values().collect();
        for group in &mut groups {
            group.sort_by_key(|own| own.rank);
        }
        groups.sort_by_key(|group| group.first().map(|own| own.rank));
        let suspects = |group: Vec<Ranked>| group.into_iter().map(|own| own.suspect).collect();
        groups.into_iter().map(suspects).collect()
    }
}

impl Grammar for Programs<'_> {
    fn first_inputs(&self) -> Vec<Vec<u8>> {
        self.first
            .iter()
            .map(|program| program.encode(self.api))
            .collect()
    }

    fn mutate(
        &self,
        input: &[u8],
        seed: u64,
        edit: &mut Edit<'_>,
        donor: Option<&[u8]>,
    ) -> Option<Vec<u8>> {
        if let Some(program) = self
            .retry
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take()
        {
            return Some(program.encode(self.api));
        }
        let mut mutation = Mutation {
            rng: fastrand::Rng::with_seed(seed),
            edit,
            donor,
            allows: &|program| Instant::now() >= self.plain_until || is_plain(self.api, program),
        };
        let mutant = self
            .maker
            .mutate(Program::decode(self.api, input), &mut mutation)?;
        Some(mutant.encode(self.api))
    }

    fn material(&self, input: &[u8]) -> Vec<u8> {
        Program::decode(self.api, input).material(self.api)
    }

    fn note_fault(&self, input: &[u8], fault: FastFault, found_after: Duration) {
        let program = Program::decode(self.api, input);
        if let Some(roomy) = program.with_room(self.api) {
            *self.retry.lock().unwrap_or_else(PoisonError::into_inner) = Some(roomy);
        }
        let rank = (
            !is_plain(self.api, &program),
            program.material(self.api).is_empty(),
            program.calls.len(),
            input.len(),
        );
        let functions = program.functions();
        // A recursion runs out of stack at any of its instructions, so its first call tells it from others.
        let place = match functions.first() {
            Some(&first) if fault.has_exhausted_stack => first as u64,
            _ => fault.place,
        };
        let mut faults = self.faults.lock().unwrap_or_else(PoisonError::into_inner);
        let group = faults.entry(place).or_default();
        let alike = (group.iter()).position(|own| own.suspect.program.functions() == functions);
        let worst = (0..group.len())
            .max_by_key(|&index| group[index].rank)
            .filter(|_| group.len() == FOR_A_PLACE);
        let found_after = group
            .iter()
            .map(|own| own.suspect.found_after)
            .fold(found_after, Duration::min);
        let suspect = Suspect {
            program,
            has_exhausted_stack: fault.has_exhausted_stack,
            found_after,
        };
        match alike.or(worst) {
            Some(index) if rank < group[index].rank => group[index] = Ranked { rank, suspect },
            Some(_) => {}
            None => group.push(Ranked { rank, suspect }),
        }
    }
}
