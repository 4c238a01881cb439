//! `cargo ucsan` and `ko-clang`, run as users run them.
#![cfg(feature = "engine")]

mod annotations;
mod bad_input;
mod cargo;
mod cc;
mod corpus;
mod diagnostics;
mod differential;
mod faults;
mod files;
mod fuzzing;
mod harnesses;
mod incomplete;
mod ko_clang;
mod library;
mod mangled;
mod manual;
mod projects;
mod run;
mod rust;
mod scan;
mod suite;
mod support;
mod verdicts;
mod wild;
