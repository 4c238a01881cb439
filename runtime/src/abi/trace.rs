//! The memory that the explorer and the runtime share: seeds going in and traces coming out.
//!
//! Explored code can write over any of it, so the explorer trusts nothing that it reads back.

use super::{Plan, c};

/// Runs that one message to the fork server can ask for.
pub const BATCH: usize = 64;
/// The most that one run may record. A batch ends early unless this much is still free.
pub const MAX_NODES: usize = 1 << 19;
pub const MAX_EVENTS: usize = 1 << 16;
pub const MAX_INPUTS: usize = 1 << 14;
/// Frames kept of the stack that ended a run, and of those that made and freed its object.
pub const FRAMES: usize = 32;
pub const OBJECT_FRAMES: usize = 12;
/// The descriptors of the socket to the explorer, and of [`Shared`]. `c/explore/server.c` has them too.
pub const SOCKET_DESCRIPTOR: i32 = 200;
pub const SHARED_DESCRIPTOR: i32 = 201;
/// The period of the timer that [`Request::ticks`] counts, in processor time.
pub const TICK_MICROSECONDS: u32 = 10_000;

/// The program can only read what comes before `writable`.
#[repr(C)]
pub struct Shared {
    /// The runs asked for.
    pub count: u32,
    pub requests: [Request; BATCH],
    pub plan: Plan,
    pub words: [Word; 1 << 19],
    pub pointees: [Pointee; 1 << 16],
    pub writable: PageBoundary,
    pub done: u32,
    pub forks: u64,
    pub outcomes: [Outcome; BATCH],
    pub inputs: [InputRecord; MAX_INPUTS * 5 / 4],
    pub events: [Event; MAX_EVENTS * 5 / 4],
    pub nodes: [ExprRecord; MAX_NODES * 5 / 4],
}

#[repr(C, align(4096))]
pub struct PageBoundary([u8; 0]);

/// A stretch of one of [`Shared`]'s arrays, or of an object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    pub start: u32,
    pub length: u32,
}

impl Span {
    pub const EMPTY: Self = Self {
        start: 0,
        length: 0,
    };

    pub fn range(self) -> core::ops::Range<usize> {
        self.start as usize..self.start as usize + self.length as usize
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Request {
    /// Sorted by key, then offset.
    pub words: Span,
    /// In order of slot.
    pub pointees: Span,
    pub loop_limit: u32,
    pub recursion_limit: u32,
    /// How far a lazy object may grow, at most `MAX_TOUCHED`.
    pub lazy_limit: u32,
    /// More calls in progress than this are taken for endless recursion, whatever the input.
    pub depth_limit: u32,
    /// If not 0, a run that uses more bytes of stack has exhausted it, which is a bug.
    pub stack_limit: u32,
    pub ticks: u32,
    pub tracing: Tracing,
}

/// How much of a run is traced. The checkers see all of it in any case.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Tracing {
    /// The offsets that have labels, in each buffer or string that a parameter points to.
    pub window: Span,
    /// How often a site records steps that come out alike. After that it records ever fewer.
    pub repeats: u32,
    /// If not 0, the trace closes after this many events or a share of the nodes in proportion, and
    /// the run goes on concretely. Otherwise a full trace ends the run.
    pub closes_after: u32,
    /// If 0, parameters and globals have no labels.
    pub scalars: u32,
}

impl Tracing {
    pub const ALL: Self = Self {
        window: Span {
            start: 0,
            length: u32::MAX,
        },
        repeats: u32::MAX,
        closes_after: 0,
        scalars: 1,
    };

    /// The latest that a trace can close, which leaves room for the branches that are covered after.
    pub const LATEST_CLOSE: u32 = MAX_EVENTS as u32 / 16 * 15;

    /// Only what stubs and models deliver is still traced.
    pub const NOTHING: Self = Self {
        window: Span::EMPTY,
        closes_after: Self::LATEST_CLOSE,
        scalars: 0,
        ..Self::ALL
    };

    /// Whether steps may be missing from a trace that does not say so.
    pub fn is_partial(self) -> bool {
        Self {
            closes_after: 0,
            ..self
        } != Self::ALL
    }
}

/// Up to eight bytes that a seed sets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Word {
    pub key: u64,
    /// A multiple of eight.
    pub offset: i32,
    /// Bit `i` is set if `bytes[i]` counts.
    pub present: u32,
    pub bytes: [u8; 8],
}

impl Word {
    /// The bytes that count, with their offsets in the object.
    pub fn set_bytes(self) -> impl DoubleEndedIterator<Item = (i32, u8)> {
        (0..8)
            .filter(move |i| self.present >> i & 1 != 0)
            .map(move |i| (self.offset + i, self.bytes[i as usize]))
    }
}

/// An object that a seed puts behind an input pointer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Pointee {
    pub source: Source,
    pub address: u64,
    /// For a fixed extent its size; for a counted one that of an element.
    pub size: u64,
    /// Where a counted extent's length is.
    pub length_source: Source,
    pub length_offset: i32,
    pub length_bytes: u8,
    pub length_signed: u8,
    /// An [`Extent`].
    pub extent: u8,
    /// For the explorer: no contract declared the extent.
    pub guessed: u8,
    /// A string that may be the start of a larger buffer, so that writing past it makes it lazy.
    pub growable: u8,
    /// A [`LazyEnd`].
    pub lazy_end: u8,
}

numbered! {
    /// What the parameters of the entry suggest about the end of a lazy object behind one of them.
    pub enum LazyEnd: u8 {
        Unknown,
        /// It is `argv`, and the length is `argc`. The pointer after that many is null.
        Arguments,
        /// It is one struct, so no single write from its start is larger.
        Struct,
        /// The length and the parameter after it count rows and columns.
        Matrix,
    }
}

numbered! {
    pub enum Extent: u8 {
        Lazy,
        Fixed,
        Counted,
        String,
        /// Up to where another input pointer points. That is found as a counted extent's length is.
        Until,
    }
}

numbered! {
    /// The kinds of [`Source`], with what its `place` and `detail` mean.
    pub enum Origin: u32 {
        /// The parameter's index.
        Parameter,
        /// The global's id.
        Global,
        /// The call site, and its occurrence.
        Result,
        /// The call site, and its occurrence times 256 plus the argument.
        Output,
        /// The parent's key, and the pointer's offset in it.
        Pointee,
        /// The unseen rest of a string: its object's key, and the offset where the rest starts.
        /// Its first three bytes count further non-zero bytes; the fourth is the byte after them,
        /// which a zero follows. If its record covers anything, the program took the object for a string.
        Tail,
    }
}

/// Where an input object comes from. Inputs are named by this, never by order of use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Source {
    pub place: u64,
    pub detail: i32,
    /// An [`Origin`].
    pub origin: u32,
}

impl Source {
    pub fn new(origin: Origin, place: u64, detail: i32) -> Self {
        Self {
            place,
            detail,
            origin: origin as u32,
        }
    }

    /// The object's name in seeds and in the solver.
    pub fn key(self) -> u64 {
        mix(
            mix(0, self.place),
            u64::from(self.origin) << 32 | u64::from(self.detail as u32),
        )
    }
}

/// Folds one more word into a hash.
#[inline]
pub fn mix(hash: u64, word: u64) -> u64 {
    let mut x = (hash ^ word).wrapping_add(0x9e37_79b9_7f4a_7c15);
    x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}

/// An input object that a run met.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct InputRecord {
    pub source: Source,
    pub key: u64,
    /// The offsets that the run accessed.
    pub low: i32,
    pub high: i32,
}

/// One expression. Its label is its index in the run's nodes; label 0 means concrete.
///
/// `operands` are earlier labels, except that `Input` has an index in the run's inputs and an
/// offset, `Extract` a label and a bit, and `Table` an index's label, then the first label and the
/// number of its entries, which are consecutive nodes.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ExprRecord {
    /// What it was in this run.
    pub value: u128,
    pub operands: [u32; 3],
    /// An [`Op`](super::Op).
    pub op: u8,
    pub width: u8,
    pub flags: u16,
}

impl ExprRecord {
    /// The program read this input, which was not only copied or looked ahead at.
    pub const READ: u16 = 1;
    /// This input was used as a pointer.
    pub const POINTER: u16 = 2;
    pub const DEREFERENCED: u16 = 4;
    /// The path has concretised it.
    pub const CONCRETISED: u16 = 8;
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Event {
    pub site: u64,
    pub labels: [u32; 3],
    /// An [`EventKind`].
    pub kind: u8,
    /// The value of the condition.
    pub taken: u8,
    pub detail: u8,
    /// A branch that kept a loop going.
    pub loops: u8,
}

numbered! {
    pub enum EventKind: u8 {
        /// The program branched on `labels[0]`.
        Branch,
        /// The runtime or a model did, such as on whether an allocation is too large. `labels[1]`
        /// tells the choices of one site apart.
        Choice,
        /// `labels[0]` must hold. `detail` is the code if it does not, or 0 if that checker is off.
        Check,
        /// A check that an offset and a length, `labels[0]` and `[1]`, lie within the size `[2]`.
        Bounds,
        /// The run goes on only if `labels[0]` holds. `detail` is the code if it does not.
        Assume,
        /// `labels[0]` is concretised. `detail` is a [`Concretised`].
        Concretise,
        /// The input pointer `labels[0]` is followed for the first time.
        Dereference,
        /// The process took this side of a concrete branch for the first time.
        Cover,
        /// `detail` is a [`Loss`].
        Lost,
        /// The first call of a stub from this site, or if `detail` is [`GUESS`], of an inexact model.
        Stub,
    }
}

pub const GUESS: u8 = 1;
/// In place of an argument's index in an [`Origin::Output`]: what the call sets `errno` to, or zero.
pub const ERRNO_AFTER: u32 = 255;
/// Likewise, what `errno` was at the entry. The call is the first that uses it.
pub const ERRNO_AT_ENTRY: u32 = 254;
/// The same for an argument that `va_arg` reads of those that a variadic entry was given.
pub const VARIADIC: u32 = 253;

numbered! {
    /// What kind of value was concretised, which decides how many others the search tries.
    pub enum Concretised: u8 {
        Address,
        Length,
        /// Something with too many values to try, such as an index into a lazy object.
        Unbounded,
    }
}

numbered! {
    /// Why a run's expressions are less than the whole truth.
    pub enum Loss: u8 {
        /// Input reached an instruction that has no model.
        Instruction,
        /// Input reached uninstrumented code.
        Native,
        /// A model gave up.
        Model,
        TraceFull,
        /// An expression did not have the value that the program computed.
        Mismatch,
        /// A stub took or returned a pointer.
        Stub,
        /// Uninstrumented code ran, whose accesses or effects nothing checks.
        UncheckedCall,
        /// The site says what was not checked.
        Unchecked,
        /// A variadic function was not called by instrumented code, so its arguments have no known end.
        Variadic,
        /// An access may be misaligned, where that is not reported.
        Alignment,
        /// A float did not fit the integer type that it was converted to.
        FloatRange,
        /// Uninitialised bytes were written out, but so few in a row that they may be padding.
        Padding,
        /// The class of an object could not be told.
        Downcast,
        /// A virtual call went through the table of an input object.
        VirtualCall,
        /// The entry left a dangling or uninitialised value where its caller can see it.
        Leftover,
        /// A function was given a value of which no bit is initialised.
        UninitialisedArgument,
        /// `va_arg` read an argument of a call that passed none, which it may only pass on.
        NoArgument,
        /// A `bool` was loaded from a byte that may be neither 0 nor 1.
        InvalidBool,
        /// A C++ enum was loaded with more bits than its type holds.
        InvalidEnum,
        /// A function was called through a pointer whose type passes or returns something else.
        CalleeType,
        /// A function that requires a pointer was given null, with a length of zero.
        NullArgument,
        /// `aligned_alloc` may be given arguments that only some libraries accept.
        OddAllocation,
    }
}

numbered! {
    pub enum Ending: u8 {
        /// The process died without saying why.
        Unknown,
        Returned,
        Exited,
        /// With a [`Code`](super::Code).
        Stopped,
        /// The input pointer `Outcome::pointer` was dereferenced, and the seed has no object for it.
        /// The code is 1 if it was only passed to native code, so that null is no error.
        Unrealised,
        /// The input broke something that the engine takes for granted, so the run does not count.
        Discarded,
    }
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Outcome {
    pub nodes: Span,
    pub events: Span,
    pub inputs: Span,
    /// An [`Ending`].
    pub ending: u8,
    pub code: u8,
    pub pointer: u32,
    /// For a loop limit, the number of events up to the last decision before the loop.
    pub loop_entered: u64,
    /// Innermost first, ended by 0.
    pub stack: [u64; FRAMES],
    pub fault: c::ucsan_fault,
    pub created: [u64; OBJECT_FRAMES],
    pub ended: [u64; OBJECT_FRAMES],
}
