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
mod instruction;
mod module;
mod shim;
mod types;
mod value;

pub use builder::Builder;
pub use inkwell::llvm_sys::{
    LLVMIntPredicate as IntPredicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode,
    LLVMRealPredicate as RealPredicate,
};
pub use instruction::{Block, Step};
pub use module::Module;
pub use shim::{Location, Scope, Variable};
pub use types::{Kind, Leaf, Type};
pub use value::{Attribute, Value};

pub type Map<K, V> = rustc_hash::FxHashMap<K, V>;
pub type Set<T> = rustc_hash::FxHashSet<T>;

const NO_NAME: *const std::ffi::c_char = c"".as_ptr();

/// Follows one of LLVM's linked lists.
fn chain<T>(
    first: *mut T,
    next: unsafe extern "C" fn(*mut T) -> *mut T,
) -> impl Iterator<Item = *mut T> {
    let some = |pointer: *mut T| (!pointer.is_null()).then_some(pointer);
    std::iter::successors(some(first), move |&at| some(llvm!(next(at))))
}

/// Copies a string that LLVM owns.
fn text(bytes: *const std::ffi::c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(llvm!(std::slice::from_raw_parts(bytes.cast(), length))).into_owned()
}

/// The same for one that ends in a zero, or is null.
fn c_text(bytes: *const std::ffi::c_char) -> String {
    text(
        bytes,
        if bytes.is_null() {
            0
        } else {
            llvm!(std::ffi::CStr::from_ptr(bytes)).count_bytes()
        },
    )
}
