//! Mutates the input of a Rust driver: the values that it draws, and the calls of a sequence.
//!
//! The solver changes one decision at a time, and needs a new branch as a reward for each. Mutation
//! makes what that misses: a call that is repeated until a container splits, a call that damages an
//! object followed by one that reads it, and values that the solver does not model, such as NaN.

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use ucsan_model::driver::Stream;
use ucsan_model::{Finder, SiteId};
use ucsan_runtime::abi::{Ending, Origin, Source};
use ucsan_solver::Byte;

use super::job::{Job, Role, Visit};
use crate::executor::{RawInput, Trace};
use crate::target::Target;

/// Mutation is stagnant once this many mutants in a row have led to no new parent.
const STAGNANT: usize = 1000;
/// These keep a mutant quick to run, and its reproducer short enough to read.
const MOST_CALLS: usize = 80;
const MOST_DRAWS: usize = 1024;
const MOST_BYTES: i32 = 256;

const FLOATS: [f64; 9] = [
    0.0,
    1.0,
    -1.0,
    0.5,
    1e-30,
    1e30,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// One use of a call site that supplies input.
#[derive(Clone)]
struct Draw {
    /// Its occurrence is not kept up to date, but follows from its place among the draws.
    source: Source,
    stream: Stream,
    bytes: Vec<u8>,
}

/// A step of a sequence with the draws of its arguments. The first has what comes before any step.
type Call = Vec<Draw>;

/// The generator's seed is fixed, so that one worker makes the same mutants in every search.
pub(super) struct Mutants {
    /// The runs that took a new side.
    parents: Vec<Vec<Call>>,
    faults: FxHashSet<(u64, u8)>,
    since_news: usize,
    random: Rng,
}

impl Default for Mutants {
    fn default() -> Self {
        Self {
            parents: Vec::new(),
            faults: FxHashSet::default(),
            since_news: 0,
            random: Rng::with_seed(0),
        }
    }
}

impl Mutants {
    pub fn is_stagnant(&self) -> bool {
        self.parents.is_empty() || self.since_news >= STAGNANT
    }

    /// Whether no mutant has met this fault before.
    pub fn is_new_fault(&mut self, place: u64, code: u8) -> bool {
        self.faults.insert((place, code))
    }

    /// Splits the input of a run into calls. The trace lists the draws in the order of their making.
    pub fn add_parent(&mut self, target: &Target, trace: &Trace, input: &RawInput) {
        if trace.inputs.len() > MOST_DRAWS || !input.bindings().is_empty() {
            return;
        }
        let mut calls = vec![Call::new()];
        for record in trace.inputs {
            let source = record.source;
            if ![Origin::Result as u32, Origin::Output as u32].contains(&source.origin) {
                continue;
            }
            let owner = target.program.owner(SiteId(source.place));
            let stream = Stream::of(target.program.symbol(owner));
            if stream == Stream::Step {
                calls.push(Call::new());
            }
            let byte = |at| input.get(Byte::new(record.key, at));
            let bytes = (0..record.high.min(MOST_BYTES)).map(byte).collect();
            let last = calls.len() - 1;
            calls[last].push(Draw {
                source,
                stream,
                bytes,
            });
        }
        // The last step only ends the sequence, unless the run failed in it.
        if calls.len() > 1 && trace.ending == Ending::Returned {
            calls.pop();
        }
        self.since_news = 0;
        self.parents.push(calls);
    }

    pub fn jobs(&mut self, target: &Target, count: usize) -> Vec<Job> {
        self.since_news += count;
        let job = |calls: Vec<Call>| Job {
            role: Role::Probe,
            visit: Visit::Mutant,
            finder: Finder::Fuzz,
            ..Job::root(encode(&calls), target.first_limits().concrete())
        };
        (0..count).map_while(|_| self.mutant()).map(job).collect()
    }

    fn mutant(&mut self) -> Option<Vec<Call>> {
        let random = &mut self.random;
        let mut calls = random.choice(&self.parents)?.clone();
        for _ in 0..random.usize(1..=4) {
            let other = random.choice(&self.parents)?;
            // The first step also draws the object that the others work on, so it stays in place.
            let later = 2..calls.len();
            match random.u8(..8) {
                0..=2 if calls.len() > 1 && other.len() > 1 => {
                    calls.push(other[other.len() - 1].clone());
                }
                3 if calls.len() > 1 && other.len() > 2 => {
                    let call = other[random.usize(2..other.len())].clone();
                    calls.insert(random.usize(2..=calls.len()), call);
                }
                4 if !later.is_empty() => {
                    let at = random.usize(later);
                    let copies = repeated(&calls[at], random);
                    calls.splice(at..at, copies);
                }
                5 if !later.is_empty() => _ = calls.remove(random.usize(later)),
                _ => {
                    let draws = calls.iter_mut().flatten();
                    let values = Vec::from_iter(draws.filter(|own| own.stream != Stream::Step));
                    if let Some(draw) = random.choice(values) {
                        draw.change(random);
                    }
                }
            }
        }
        calls.truncate(MOST_CALLS);
        Some(calls)
    }
}

/// Copies of a call whose data stay, count up or count down, as the keys of a map might.
fn repeated(call: &Call, random: &mut Rng) -> Vec<Call> {
    let most = 2 << random.u8(..6);
    let stride = [0, 1, 1, u8::MAX][random.usize(..4)];
    let copy = |number: u8| {
        let mut copy = call.clone();
        let data = copy.iter_mut().filter(|own| own.stream == Stream::Data);
        for first in data.filter_map(|own| own.bytes.first_mut()) {
            *first = first.wrapping_add(number.wrapping_mul(stride));
        }
        copy
    };
    (1..=random.u8(1..=most)).map(copy).collect()
}

impl Draw {
    fn change(&mut self, random: &mut Rng) {
        let size = self.bytes.len();
        let most = 2 << random.u8(..6);
        let small = random.u128(..=most);
        let value = match self.stream {
            _ if size == 0 => return,
            Stream::Data if self.source.origin == Origin::Output as u32 => {
                self.bytes[random.usize(..size)] = random.u8(..);
                return;
            }
            Stream::Float => match FLOATS[random.usize(..FLOATS.len())] {
                float if size == 4 => (float as f32).to_bits().into(),
                float => float.to_bits().into(),
            },
            // Most types allow few uses, so only one that has run is repeated.
            Stream::Usage => u128::from(self.bytes[0].max(1)) * (0x0101_0101 >> (8 * (small % 4))),
            Stream::Data if random.u8(..4) == 0 => {
                let power = 1u128 << (8 * size.min(16) - 1 - random.usize(..2));
                [power - 1, power, !small][random.usize(..3)]
            }
            Stream::Choice => small % 12,
            _ => small,
        };
        self.bytes = value.to_le_bytes()[..size.min(16)].to_vec();
    }
}

/// Numbers the uses of each site anew. What follows the last call is zero, which ends a sequence.
fn encode(calls: &[Call]) -> RawInput {
    let mut input = RawInput::default();
    let mut uses = FxHashMap::<u64, i32>::default();
    for Draw { source, bytes, .. } in calls.iter().flatten().take(MOST_DRAWS) {
        let count = uses.entry(source.place).or_default();
        let detail = if source.origin == Origin::Output as u32 {
            *count << 8 | source.detail & 0xff
        } else {
            *count
        };
        *count += 1;
        if bytes.iter().any(|&byte| byte != 0) {
            input.write(Byte::new(Source { detail, ..*source }.key(), 0), bytes);
        }
    }
    input
}
