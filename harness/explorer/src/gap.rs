//! Why a search is not complete.
//!
//! # What a path may touch unchecked
//!
//! | Gap | Unless |
//! |---|---|
//! | a stub that takes or returns a pointer | each is null or leads to a constant, or the callee is a function pointer that is input |
//! | a native function that takes a buffer, keeps state, or is listed in the scope | it belongs to libm or the C++ library |
//! | a lazy object that is used past its first element | nothing suggests an end: it is no struct, is not declared as an array, and has no integer beside it |
//! | inline assembly or an x86 intrinsic that is given a pointer | it is a masked load or store, `lddqu`, or an AVX2 gather, whose lanes are checked |
//! | privileged assembly, a `call` in assembly, and an access to another address space, all of which are skipped | it only masks interrupts |
//! | the arguments of a variadic entry, and a format that is input | the format has no `%` |
//! | a scalar access that may be misaligned, in a lazy object or a fuzzing harness | its offset is a constant and aligned |
//! | a downcast of an object whose class is unknown | the object is input |
//! | a virtual call on an input object | a constructor has run on it |
//! | `__builtin_unreachable` | no path gets there |
//! | fewer than 16 uninitialised bytes in a row that are written out, which may be padding | |
//! | a pointer to a local that the entry leaves in the first 1,024 bytes of a global, an input object or a large result; a freed or uninitialised out parameter | |
//! | an OpenMP region, which runs with one thread | |
//! | an entry that clang has optimised, which deletes some faults | it is built without `-O` |

use std::fmt;

use serde::{Deserialize, Serialize};
use ucsan_model::{Program, SiteId, SiteKind, bare_name};
use ucsan_runtime::abi::{Code, Loss};

/// A limit that was hit, or precision that was lost.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Gap {
    pub reason: Reason,
    pub site: Option<SiteId>,
}

/// It displays as a phrase for the user. The names in it are none until the search is summarised.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reason {
    Budget,
    Cancelled,
    Stagnant,
    FrontierFull,
    Solver,
    Divergence,
    UntriedValues,
    NoObject,
    Died,
    DamagedTrace,
    LoopLimit,
    RecursionLimit,
    SizeLimit,
    ThreadStarted,
    Timeout,
    NativeInstruction(Option<String>),
    NativeCall(Option<String>),
    InexactModel(Option<String>),
    TraceFull,
    /// Only [`Switches::audit`](crate::Switches::audit) looks for this.
    Mismatch,
    Stub(Option<String>),
    UncheckedCall(Option<String>),
    Unchecked(Option<String>),
    Variadic,
    /// The pointer of this name was followed past its first element, and may have an end that was not inferred.
    UnknownExtent(String),
    Alignment,
    FloatRange,
    Padding,
    Downcast,
    VirtualCall,
    Leftover,
    UninitialisedArgument(Option<String>),
    NoArgument,
    InvalidBool,
    InvalidEnum,
    CalleeType,
    NullArgument,
    OddAllocation,
}

impl Reason {
    /// The reason for a run that a limit ended with this code.
    pub(crate) fn of_limit(code: u8) -> Self {
        match Code::from_number(code) {
            Some(Code::LoopLimit) => Self::LoopLimit,
            Some(Code::RecursionLimit) => Self::RecursionLimit,
            Some(Code::ObjectTooLarge) => Self::SizeLimit,
            Some(Code::ThreadStarted) => Self::ThreadStarted,
            _ => Self::Timeout,
        }
    }

    /// The reason for a [`Loss`] that the runtime reported.
    pub(crate) fn of_loss(loss: u8) -> Self {
        match Loss::from_number(loss) {
            Some(Loss::Instruction) => Self::NativeInstruction(None),
            Some(Loss::Native) => Self::NativeCall(None),
            Some(Loss::Model) => Self::InexactModel(None),
            Some(Loss::TraceFull) => Self::TraceFull,
            Some(Loss::Stub) => Self::Stub(None),
            Some(Loss::UncheckedCall) => Self::UncheckedCall(None),
            Some(Loss::Unchecked) => Self::Unchecked(None),
            Some(Loss::Variadic) => Self::Variadic,
            Some(Loss::Alignment) => Self::Alignment,
            Some(Loss::FloatRange) => Self::FloatRange,
            Some(Loss::Padding) => Self::Padding,
            Some(Loss::Downcast) => Self::Downcast,
            Some(Loss::VirtualCall) => Self::VirtualCall,
            Some(Loss::Leftover) => Self::Leftover,
            Some(Loss::UninitialisedArgument) => Self::UninitialisedArgument(None),
            Some(Loss::NoArgument) => Self::NoArgument,
            Some(Loss::InvalidBool) => Self::InvalidBool,
            Some(Loss::InvalidEnum) => Self::InvalidEnum,
            Some(Loss::CalleeType) => Self::CalleeType,
            Some(Loss::NullArgument) => Self::NullArgument,
            Some(Loss::OddAllocation) => Self::OddAllocation,
            Some(Loss::Mismatch) | None => Self::Mismatch,
        }
    }

    pub(crate) fn at(self, site: u64) -> Gap {
        Gap {
            reason: self,
            site: Some(SiteId(site)),
        }
    }

    pub(crate) fn anywhere(self) -> Gap {
        Gap {
            reason: self,
            site: None,
        }
    }
}

impl Gap {
    /// Fills in the name of what is at the site, and drops a site that the program does not have.
    pub(crate) fn resolve(mut self, program: &Program) -> Self {
        self.site = self.site.filter(|&site| program.site(site).is_some());
        let Some(id) = self.site else { return self };
        match &mut self.reason {
            Reason::NativeInstruction(name) | Reason::Unchecked(name) => {
                if let Some(SiteKind::Unmodelled { what }) = program.site(id).map(|site| site.kind)
                {
                    *name = program.unit(id.unit()).map(|unit| unit.string(what).into());
                }
            }
            Reason::NativeCall(name)
            | Reason::InexactModel(name)
            | Reason::Stub(name)
            | Reason::UninitialisedArgument(name)
            | Reason::UncheckedCall(name) => {
                let callee = program.callee(id);
                *name = callee.map(|callee| bare_name(program.symbol(callee)));
            }
            _ => {}
        }
        self
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let function = |name: &Option<String>| match name {
            Some(name) => format!("`{name}`"),
            None => "a function".into(),
        };
        out.write_str(match self {
            Self::Budget => "the time budget ran out",
            Self::Cancelled => "the search was interrupted",
            Self::Stagnant => "the search stopped finding anything new",
            Self::FrontierFull => "too many paths were waiting, and some were dropped",
            Self::Solver => "the solver gave up on a query",
            Self::Divergence => "a seed missed the branch that it was solved for",
            Self::UntriedValues => "an index or a length has more values than were tried",
            Self::NoObject => "an input pointer could not be given an object",
            Self::Died => "a run hung or ended its process",
            Self::DamagedTrace => "the program wrote over its trace",
            Self::LoopLimit => "a loop reached its limit",
            Self::RecursionLimit => "recursion reached its limit",
            Self::SizeLimit => "an input object or the heap reached its size limit",
            Self::ThreadStarted => "the program started a thread",
            Self::Timeout => "a run timed out",
            Self::TraceFull => "a run's trace was too long",
            Self::Mismatch => "an expression did not have the value that the program computed",
            Self::NativeInstruction(name) => {
                let name = name.as_deref().unwrap_or("an instruction");
                return write!(out, "input reached {name}, which runs natively");
            }
            Self::NativeCall(name) => {
                return write!(out, "input reached {}, which runs natively", function(name));
            }
            Self::Variadic => "how many arguments a variadic function was given is unknown",
            Self::NoArgument => "`va_arg` reads an argument of a call that passed none",
            Self::UninitialisedArgument(name) => {
                return write!(out, "{} is given an uninitialised value", function(name));
            }
            Self::InvalidBool => "a `bool` may hold a byte that is neither 0 nor 1",
            Self::InvalidEnum => "an enum holds a value outside its type",
            Self::CalleeType => "a function is called through a pointer of another type",
            Self::NullArgument => "a null pointer is passed with a length of zero",
            Self::OddAllocation => {
                "an aligned allocation may have a size or alignment that is not portable"
            }
            Self::Alignment => "an access may be misaligned",
            Self::FloatRange => "a float is converted to an integer type that cannot hold it",
            Self::Padding => "uninitialised bytes are written out, which may be only padding",
            Self::Downcast => "the class of an object that is cast down is unknown",
            Self::VirtualCall => {
                "a virtual method of an input object did not run, since its class is unknown"
            }
            Self::Leftover => "the entry leaves a dangling or uninitialised value for its caller",
            Self::Stub(name) => {
                let name = function(name);
                return write!(
                    out,
                    "{name} did not run, so the pointers that it takes or returns are not checked"
                );
            }
            Self::UncheckedCall(name) => {
                let name = function(name);
                return write!(
                    out,
                    "{name} ran natively, so it is not checked, and confinement may have made it fail"
                );
            }
            Self::Unchecked(what) => {
                let what = what.as_deref().unwrap_or("an instruction");
                return write!(out, "{what} is not checked");
            }
            Self::UnknownExtent(name) => {
                return write!(out, "where `{name}` ends is unknown; --buffer can say so");
            }
            Self::InexactModel(name) => {
                let name = function(name);
                return write!(out, "the model of {name} is not exact for this input");
            }
        })
    }
}
