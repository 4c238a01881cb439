//! What LibAFL's mutators and its scheduler work on: one worker's copy of the owners.

use std::sync::Once;
use std::time::Duration;

use libafl::corpus::{Corpus, CorpusId, InMemoryCorpus, Testcase};
use libafl::inputs::BytesInput;
use libafl::mutators::Tokens;
use libafl::observers::CmpValuesMetadata;
use libafl::schedulers::probabilistic_sampling::ProbabilityMetadata;
use libafl::schedulers::{
    ProbabilitySamplingScheduler, RemovableScheduler, Scheduler, TestcaseScore,
};
use libafl::state::{HasCorpus, HasMaxSize, HasRand};
use libafl::{Error, HasMetadata};
use libafl_bolts::rands::StdRand;
use libafl_bolts::serdeany::SerdeAnyMap;
use ucsan_runtime::abi::c::{UCSAN_FAST_BUCKETS, UCSAN_FAST_DEPTHS};

use super::comparisons::{Operands, Texts};
use super::owners::{Number, Owner};

/// How much more often an input is chosen if it was the first to take an edge.
const NEW_EDGE_WORTH: f64 = 16.0;
/// Above 1, rare features get more than their share of the runs.
const FAMILIARITY_POWER: f64 = 1.5;
/// Without this, the newest input would get all the runs.
const LEAST_FAMILIARITY: f64 = 64.0;
/// Few mutants may keep a parent's rarest feature, so each counts as this part of a run that did.
const MUTANT_SHARE: f64 = 0.25;
/// An input that is rejected at once is quick, but no better for that.
const LEAST_COST: f64 = 0.25;

/// An owner, with what this worker has learnt by mutating it.
pub(super) struct Parent {
    pub owner: Owner,
    /// The length of its plain data, which is all of it unless it has a grammar.
    pub material_length: usize,
    pub operands: Operands,
    /// Its comparisons are logged again once it has had this many mutants.
    pub next_logging: u64,
    /// How many mutants have been made of it, and how many of those have been run, in what time.
    pub mutants: u64,
    pub runs: u64,
    pub nanoseconds: u64,
    /// The number of runs that have had its rarest feature.
    rarest: u32,
}

impl Parent {
    /// What a mutant of it is expected to cost.
    pub fn nanoseconds_a_run(&self) -> u64 {
        (self.owner.nanoseconds + self.nanoseconds) / (self.runs + 1)
    }

    /// Whether it was the first to recurse to some depth.
    pub fn is_deep(&self) -> bool {
        let first = self.owner.features.first();
        first.is_some_and(|&feature| feature < UCSAN_FAST_DEPTHS * UCSAN_FAST_BUCKETS)
    }

    /// An input is chosen the more often, the fewer runs have had its rarest feature, and the less
    /// time its mutants take. `usual` is the time of a usual run.
    fn weight(&self, usual: f64) -> f64 {
        let cost = (self.nanoseconds_a_run() as f64 / usual).max(LEAST_COST);
        let effort = self.mutants as f64 * cost * MUTANT_SHARE;
        let familiarity = LEAST_FAMILIARITY + f64::from(self.rarest) + effort;
        let worth = if self.owner.has_new_edge {
            NEW_EDGE_WORTH
        } else {
            1.0
        };
        worth / familiarity.powf(FAMILIARITY_POWER) / cost
    }
}

struct Weight;

impl TestcaseScore<BytesInput, State> for Weight {
    fn compute(state: &State, testcase: &mut Testcase<BytesInput>) -> Result<f64, Error> {
        let parent = testcase.corpus_id().and_then(|id| state.parents.get(id.0));
        Ok(parent.map_or(0.0, |parent| parent.weight(state.usual_nanoseconds)))
    }
}

/// It keeps nothing itself.
fn scheduler() -> ProbabilitySamplingScheduler<Weight> {
    ProbabilitySamplingScheduler::new()
}

pub(super) struct State {
    /// The id of each input is its owner's number, and its index in `parents`.
    corpus: InMemoryCorpus<BytesInput>,
    parents: Vec<Parent>,
    usual_nanoseconds: f64,
    /// What the input that is being mutated was compared with. The numbers are in `metadata`.
    pub texts: Vec<Texts>,
    metadata: SerdeAnyMap,
    rand: StdRand,
    max_size: usize,
}

impl State {
    pub fn new(seed: u64, tokens: Tokens) -> Self {
        static REGISTERED: Once = Once::new();
        // SAFETY: nothing else writes LibAFL's registry, and every reader has first waited here.
        REGISTERED.call_once(|| unsafe {
            Tokens::register();
            CmpValuesMetadata::register();
            ProbabilityMetadata::register();
        });
        let mut metadata = SerdeAnyMap::new();
        metadata.insert(tokens);
        metadata.insert(CmpValuesMetadata::new());
        Self {
            corpus: InMemoryCorpus::new(),
            parents: Vec::new(),
            usual_nanoseconds: 1000.0,
            texts: Vec::new(),
            metadata,
            rand: StdRand::with_seed(seed),
            max_size: 0,
        }
    }

    pub fn parents(&self) -> &[Parent] {
        &self.parents
    }

    /// The median time of the owners' own runs, none of which hangs.
    pub fn usual_run(&self) -> Duration {
        Duration::from_nanos(self.usual_nanoseconds as u64)
    }

    pub fn parent(&mut self, number: Number) -> &mut Parent {
        &mut self.parents[number as usize]
    }

    /// Takes in an owner that is new, which must have the next number, or one that has been replaced.
    pub fn update(&mut self, number: Number, owner: Owner, material: Vec<u8>) -> Result<(), Error> {
        let material_length = material.len();
        let input = BytesInput::new(material);
        if let Some(parent) = self.parents.get_mut(number as usize) {
            parent.owner = owner;
            parent.material_length = material_length;
            let testcase = self.corpus.get(CorpusId(number as usize))?;
            testcase.borrow_mut().set_input(input);
            return Ok(());
        }
        self.parents.push(Parent {
            owner,
            material_length,
            operands: Operands::default(),
            next_logging: 0,
            mutants: 0,
            runs: 0,
            nanoseconds: 0,
            rarest: 0,
        });
        let mut testcase = Testcase::new(input);
        testcase.set_corpus_id(Some(CorpusId(number as usize)));
        let id = self.corpus.add(testcase)?;
        scheduler().on_add(self, id)
    }

    pub fn choose(&mut self) -> Result<Number, Error> {
        Ok(scheduler().next(self)?.0 as Number)
    }

    /// Tells the scheduler that a parent's weight has changed.
    pub fn reweigh(&mut self, number: Number) -> Result<(), Error> {
        let id = CorpusId(number as usize);
        scheduler().on_remove(self, id, &None)?;
        scheduler().store_probability(self, id)
    }

    /// Weighs all parents afresh, given how many runs have had each feature.
    pub fn reweigh_all(&mut self, runs_with: impl Fn(u32) -> u32) -> Result<(), Error> {
        let mut costs: Vec<_> = self
            .parents
            .iter()
            .map(|parent| parent.owner.nanoseconds)
            .collect();
        let middle = costs.len() / 2;
        self.usual_nanoseconds = (*costs.select_nth_unstable(middle).1).max(1) as f64;
        self.metadata.insert(ProbabilityMetadata::new());
        for index in 0..self.parents.len() {
            let parent = &mut self.parents[index];
            let runs = parent.owner.features.iter().copied().map(&runs_with);
            parent.rarest = runs.min().unwrap_or(parent.mutants as u32);
            scheduler().store_probability(self, CorpusId(index))?;
        }
        Ok(())
    }

    /// Exchanges the operands that the mutators draw on for these.
    pub fn swap_operands(&mut self, operands: &mut Operands) {
        std::mem::swap(&mut self.texts, &mut operands.texts);
        if let Some(current) = self.metadata.get_mut::<CmpValuesMetadata>() {
            std::mem::swap(&mut current.list, &mut operands.numbers);
        }
    }
}

impl HasCorpus<BytesInput> for State {
    type Corpus = InMemoryCorpus<BytesInput>;

    fn corpus(&self) -> &Self::Corpus {
        &self.corpus
    }

    fn corpus_mut(&mut self) -> &mut Self::Corpus {
        &mut self.corpus
    }
}

impl HasRand for State {
    type Rand = StdRand;

    fn rand(&self) -> &StdRand {
        &self.rand
    }

    fn rand_mut(&mut self) -> &mut StdRand {
        &mut self.rand
    }
}

impl HasMaxSize for State {
    fn max_size(&self) -> usize {
        self.max_size
    }

    fn set_max_size(&mut self, max_size: usize) {
        self.max_size = max_size;
    }
}

impl HasMetadata for State {
    fn metadata_map(&self) -> &SerdeAnyMap {
        &self.metadata
    }

    fn metadata_map_mut(&mut self) -> &mut SerdeAnyMap {
        &mut self.metadata
    }
}
