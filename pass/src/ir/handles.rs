//! The handles themselves, and the lists and strings that cross LLVM's C API.

use std::ffi::{CStr, c_char};

use inkwell::llvm_sys::core::LLVMDisposeMessage;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::target::LLVMTargetDataRef;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Block(pub(super) LLVMBasicBlockRef);

#[derive(Clone, Copy)]
pub struct Module {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: LLVMContextRef,
    pub(super) layout: LLVMTargetDataRef,
}

pub const NO_NAME: *const c_char = c"".as_ptr();

type Next<T> = unsafe extern "C" fn(*mut T) -> *mut T;

/// Follows one of LLVM's linked lists.
pub fn chain<T>(first: *mut T, next: Next<T>) -> impl Iterator<Item = *mut T> {
    let some = |pointer: *mut T| (!pointer.is_null()).then_some(pointer);
    std::iter::successors(some(first), move |&at| some(llvm!(next(at))))
}

pub fn values(first: LLVMValueRef, next: Next<inkwell::llvm_sys::LLVMValue>) -> Vec<Value> {
    chain(first, next).map(Value).collect()
}

/// Handles as an array of the pointers that they wrap. LLVM asks for `*mut`, but only reads.
pub fn array<Handle, Raw>(handles: &[Handle]) -> *mut *mut Raw {
    handles.as_ptr().cast_mut().cast()
}

/// Copies a string that LLVM owns.
pub fn text(bytes: *const c_char, length: usize) -> String {
    if length == 0 {
        return String::new();
    }
    String::from_utf8_lossy(llvm!(std::slice::from_raw_parts(bytes.cast(), length))).into_owned()
}

/// The same for one that `get` finds in an object.
pub fn text_of<T>(object: T, get: unsafe extern "C" fn(T, *mut usize) -> *const c_char) -> String {
    let mut length = 0;
    let bytes = llvm!(get(object, &mut length));
    text(bytes, length)
}

/// The same for one that ends in a zero, or is null.
pub fn c_text(bytes: *const c_char) -> String {
    if bytes.is_null() {
        return String::new();
    }
    llvm!(CStr::from_ptr(bytes)).to_string_lossy().into_owned()
}

/// Copies a message and frees it.
///
/// # Safety
/// LLVM has handed the message over, and nothing uses it afterwards.
pub unsafe fn take_message(message: *mut c_char) -> String {
    let copy = c_text(message);
    llvm!(LLVMDisposeMessage(message));
    copy
}
