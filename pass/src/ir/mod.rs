//! Thin handles over LLVM's C API, which unlike inkwell's treat every kind of value alike.
//!
//! A handle is valid until its object is erased or the module is dropped. None leaves this crate,
//! and none outlives the call of [`crate::instrument`] that made it.

/// Calls a function of LLVM's C API or of the shim.
macro_rules! llvm {
    ($call:expr) => {
        // SAFETY: the arguments are handles to live objects of the kind that the function takes,
        // as each wrapper's name or documentation requires, or buffers that outlast the call.
        unsafe { $call }
    };
}

mod builder;
mod handles;
mod instruction;
mod module;
mod shim;
mod types;
mod value;

pub use builder::Builder;
pub use handles::{Block, Module, Type, Value, take_message};
pub use inkwell::llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate,
};
pub use instruction::Step;
pub use shim::{Location, Scope, Variable};
pub use types::{Kind, Leaf};
pub use value::Attribute;

pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<T> = rustc_hash::FxHashSet<T>;

/// A set that numbers its members in the order in which they came.
pub type Numbered<T> = indexmap::IndexSet<T, rustc_hash::FxBuildHasher>;
