//! The runtime itself, which `build.rs` compiles twice: for exploration, and with the checkers alone.
//!
//! Instrumented code tests inline whether all is concrete and in bounds, and calls the hooks here
//! only when it is not.

#![no_std]
#![cfg_attr(
    not(explore),
    expect(dead_code, reason = "the search is left out of this build")
)]

#[path = "../abi/mod.rs"]
#[expect(unused_imports, reason = "the pass and the explorer use the rest")]
#[cfg_attr(
    explore,
    expect(dead_code, reason = "the pass and the explorer use the rest")
)]
mod abi;
#[cfg(not(explore))]
mod blocks;
mod cell;
#[cfg(not(explore))]
mod check;
mod compute;
mod explore;
mod families;
mod fault;
mod globals;
mod locals;
mod memory;
mod objects;
mod ownership;
#[cfg(not(explore))]
mod regions;
mod shadow;
mod signature;
mod sys;
mod thread;
mod undefined;

const EXPLORING: bool = cfg!(explore);

/// Only a wild write over the runtime's own tables can cause this. The trap costs that run.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    // SAFETY: the instruction raises a signal and touches nothing.
    unsafe { core::arch::asm!("ud2", options(noreturn)) }
}
