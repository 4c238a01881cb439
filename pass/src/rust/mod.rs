//! Gathers a driver, its crate and the libraries beneath them into one module, ready to instrument.
//!
//! Only what the entries can reach is kept, which is a small part of the standard library.

mod checks;
mod library;
mod masked;
mod origin;
mod preconditions;
mod reach;
mod room;

use std::collections::{BTreeMap, BTreeSet};

use inkwell::context::Context;
use ucsan_model::driver::{Block, CALL_PREFIX, Fate};

use crate::backend::Backend;
use crate::error::Error;
use crate::ir::{Builder, Linkage, Module, Value};
use crate::options::Options;
use origin::{file_of, is_mangled};
pub(crate) use origin::{is_rust, is_users};

/// The bitcode of one Rust program.
pub struct Crates<'a> {
    pub driver: &'a [u8],
    /// The crate that it calls.
    pub subject: &'a [u8],
    /// Each before those that it depends on.
    pub dependencies: &'a [Vec<u8>],
    /// The crates of the standard library, in the same order, with their names.
    pub system: &'a [(&'a str, Vec<u8>)],
    /// The driver's entries, and whether each is wanted even if it reaches no unsafe code.
    pub entries: &'a [(String, bool)],
    /// Whether a line of a file is in unsafe code.
    pub is_unsafe: &'a dyn Fn(&str, u32) -> bool,
    /// Runs report which of these they enter.
    pub unsafe_blocks: &'a [Block],
}

/// Returns the module as bitcode, and what has become of each entry.
pub fn link(crates: &Crates<'_>, options: &Options) -> Result<(Vec<u8>, Vec<Fate>), Error> {
    let context = Context::create();
    let backend = Backend::read(&context, crates.driver, options)?;
    let builder = context.create_builder();
    let b = Builder::new(&builder, Module::new(&backend.module));
    import(b, crates.subject, true, library::is_replaced)?;
    for bitcode in crates.dependencies {
        import(b, bitcode, false, library::is_replaced)?;
    }

    let mut reach = reach::Reach::new(crates.is_unsafe);
    let useful = |(name, wanted): &(String, bool)| {
        (b.find_function(name)).filter(|&entry| *wanted || reach.reaches_unsafe(entry))
    };
    let useful = Vec::from_iter(crates.entries.iter().map(useful));
    let own_files = BTreeSet::from_iter(crates.unsafe_blocks.iter().map(|own| &*own.file));
    let is_own_unsafe =
        |file: &str, line| own_files.contains(file) && (crates.is_unsafe)(file, line);
    let is_goal = |global| reach::contains_unsafe(global, &is_own_unsafe);
    let left_out = room::left_out(useful.iter().flatten().copied().collect(), is_goal);
    let mut fates = Vec::new();
    for ((name, _), useful) in crates.entries.iter().zip(useful) {
        let fate = match useful {
            None => Fate::Harmless,
            Some(entry) if left_out.contains(&entry) => Fate::NoRoom,
            Some(_) => Fate::Kept,
        };
        if let Some(entry) = b.find_function(name).filter(|_| fate != Fate::Kept) {
            entry.set_linkage(Linkage::LLVMInternalLinkage);
        }
        fates.push(fate);
    }
    // The calls of an entry that is gone must not keep their code.
    hide(b.module, |name| {
        is_mangled(name) || name.starts_with(CALL_PREFIX)
    });
    backend.run("globaldce")?;
    for function in b.functions() {
        reach::mark_blocks(b, function, crates.unsafe_blocks);
        checks::insert(b, function);
        preconditions::insert(b, function);
        masked::split_stores(b, function);
        split_small_copies(b, function);
    }

    for (name, bitcode) in crates.system {
        if library::is_needed(b.module, name) {
            import(b, bitcode, false, library::is_replaced_or_diverges)?;
        }
    }
    library::replace(b);
    hide(b.module, |name| {
        is_mangled(name) || name.starts_with("ucsan_driver.") || name.starts_with("__ucsan_rust")
    });
    backend.run("globaldce")?;
    let bitcode = backend.module.write_bitcode_to_memory();
    let bitcode = bitcode.as_slice();
    // The buffer ends with a terminator that is no part of it.
    Ok((bitcode[..bitcode.len() & !3].to_vec(), fates))
}

/// Adds a crate to the module: the `whole` of it, or only what the module uses.
fn import(
    b: Builder,
    bitcode: &[u8],
    whole: bool,
    omit: extern "C" fn(Value) -> bool,
) -> Result<(), Error> {
    (b.import(bitcode, whole, omit)).map_err(|cause| Error::Unreadable(cause + &Backend::errors()))
}

/// The file, the line and the name of each function of a crate that can reach no unsafe or foreign
/// code. If several have all three in common, none of them can.
pub fn harmless(
    subject: &[u8],
    dependencies: &[Vec<u8>],
    is_unsafe: &dyn Fn(&str, u32) -> bool,
    options: &Options,
) -> Result<Vec<(String, u32, String)>, Error> {
    let context = Context::create();
    let backend = Backend::read(&context, subject, options)?;
    let builder = context.create_builder();
    let b = Builder::new(&builder, Module::new(&backend.module));
    for bitcode in dependencies {
        import(b, bitcode, false, library::is_replaced)?;
    }
    let mut reach = reach::Reach::new(is_unsafe);
    let mut verdicts = BTreeMap::new();
    for function in b.functions() {
        if let Some(place) = place_and_name(function).filter(|(.., name)| !name.contains('<')) {
            *verdicts.entry(place).or_insert(true) &= !reach.reaches_unsafe(function);
        }
    }
    verdicts.retain(|_, is_harmless| *is_harmless);
    Ok(verdicts.into_keys().collect())
}

/// None for a function of the standard library.
fn place_and_name(function: Value) -> Option<(String, u32, String)> {
    let facts = function.scope().filter(|_| is_users(function))?.facts();
    Some((file_of(function)?, facts.line, facts.name.read()))
}

/// The file, the line and the name, such as `first<u32>`, of each instance of a generic function
/// that a crate has of its own.
pub fn instances(bitcode: &[u8], options: &Options) -> Result<Vec<(String, u32, String)>, Error> {
    let context = Context::create();
    let backend = Backend::read(&context, bitcode, options)?;
    let functions = Module::new(&backend.module).functions();
    let own = functions.into_iter().filter_map(place_and_name);
    Ok(own.filter(|(.., name)| name.contains('<')).collect())
}

/// Rust reads a number from bytes by copying them. A copy concretises its addresses,
/// where a load keeps an index symbolic.
fn split_small_copies(b: Builder, function: Value) {
    for copy in function.instructions() {
        if copy.calls_intrinsic("memcpy")
            && let Some(size @ (1 | 2 | 4 | 8)) = copy.operand(2).integer()
            && (0..2).any(|index| copy.parameter_alignment(index) == Some(1))
        {
            let value = b.before(copy).load(b.int(8 * size as u32), copy.operand(1));
            b.store(value.aligned(1), copy.operand(0)).aligned(1);
            copy.erase();
        }
    }
}

/// Makes definitions local, so that they go if nothing uses them. C can still call the others.
fn hide(module: Module, is_hidden: impl Fn(&str) -> bool) {
    let globals = [module.functions(), module.variables(), module.aliases()];
    for global in globals.into_iter().flatten() {
        if !global.is_declaration() && !global.is_local() && is_hidden(&global.name()) {
            global.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
}
