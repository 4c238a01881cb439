//! LLVM IR in, an instrumented object file out. Knows no files or processes.
//!
//! `unit` describes the module as it comes, `prepare` rewrites it to a few plain forms, `function`
//! gives each instruction its shadows and checks, and `unit` then adds the runtime's tables.
//! `fast` adds what only the fast tier needs.
//!
//! The headers in `runtime/include` are its contract with the runtime. To see what it makes of a file:
//!
//! ```sh
//! clang-22 -g -c -emit-llvm -Xclang -fsanitize-address-use-after-scope a.c
//! cargo run -p ucsan-pass --example instrument -- explore 0 a.bc a.ll
//! ```

mod backend;
mod error;
mod fast;
mod function;
mod hooks;
mod ir;
mod options;
mod prepare;
pub mod rust;
mod unit;

use inkwell::context::Context;

use backend::Backend;
pub use error::Error;
use hooks::Hooks;
pub use options::{Entries, FIELD_ANNOTATION, Options, Purpose};
use prepare::Assembly;
use unit::Catalogue;

/// The major version of the LLVM that the pass is built on. It reads older bitcode too.
pub const LLVM_VERSION: u32 = match u32::from_str_radix(env!("UCSAN_LLVM_VERSION"), 10) {
    Ok(version) => version,
    Err(_) => panic!("the build script gives a number"),
};

/// The passes for code that was inlined and simplified before it got its checks. Those keep LLVM's
/// other passes from doing much, so the whole of `-O2` takes twice as long and gains next to nothing.
const TIDY: &str =
    "default<O0>,function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg)";

pub struct Instrumented {
    /// A relocatable ELF object.
    pub object: Vec<u8>,
    pub unit: ucsan_model::Unit,
}

/// Instruments one module, given as bitcode or as text.
///
/// LLVM ends the process on some malformed input, so call this in a process that can be spared.
pub fn instrument(ir: &[u8], options: &Options) -> Result<Instrumented, Error> {
    let build = |assembly| {
        transform(ir, options, assembly, |backend, unit| {
            let object = backend.emit()?;
            Ok(Instrumented { object, unit })
        })
    };
    match build(Assembly::Keep) {
        // Assembly that does not assemble costs only the paths that reach some.
        Err(error @ Error::Backend(_)) if options.explores() => {
            build(Assembly::Drop).or(Err(error))
        }
        result => result,
    }
}

/// The instrumented module as text, for those who work on the pass.
#[doc(hidden)]
pub fn instrumented_text(ir: &[u8], options: &Options) -> Result<String, Error> {
    transform(ir, options, Assembly::Keep, |backend, _| {
        Ok(backend.module.to_string())
    })
}

fn transform<T>(
    ir: &[u8],
    options: &Options,
    assembly: Assembly,
    finish: impl FnOnce(&Backend<'_>, ucsan_model::Unit) -> Result<T, Error>,
) -> Result<T, Error> {
    let context = Context::create();
    let backend = Backend::read(&context, ir, options)?;
    let builder = context.create_builder();
    let builder = ir::Builder::new(&builder, ir::Module::new(&backend.module));

    prepare::first_fields::resolve(builder, options);
    prepare::classes::resolve(builder, options);
    prepare::enums::resolve(builder, options);
    prepare::lower(&backend, builder, options)?;
    if let Purpose::Compare(entries) = options.purpose {
        let unit = log_comparisons(&backend, Hooks::new(builder, options), entries, options)?;
        return finish(&backend, unit);
    }
    let constructors = prepare::globals(builder.module, options, assembly);
    prepare::library_calls(builder, options);
    let mut catalogue = Catalogue::new(builder, options);
    prepare::rename(builder.module, options);
    let hooks = Hooks::new(builder, options);
    if let Purpose::Fuzz(entries) = options.purpose {
        fast::entries::add_table(hooks, entries, options.unit_id);
    }
    let bodies = prepare::bodies(&backend, builder, options, assembly)?;
    function::instrument_all(&bodies, hooks, &mut catalogue, options);
    let mut unit = catalogue.finish(hooks, &constructors)?;
    if let Purpose::Fuzz(_) = options.purpose {
        fast::entries::describe(builder.module, &mut unit);
        builder.drop_debug_information();
    }

    if let Purpose::Check { lines_only, .. } = options.purpose
        && lines_only
    {
        builder.keep_only_lines();
    }
    if cfg!(debug_assertions) {
        backend.verify()?;
    }
    if options.is_tuned() {
        backend.run(TIDY)?;
    } else if !options.explores() || options.optimisation > 0 {
        backend.run(&format!("default<O{}>", options.optimisation.min(3)))?;
    }
    finish(&backend, unit)
}

/// All that [`Purpose::Compare`] does to a module. Few runs use it, so it is not optimised.
fn log_comparisons(
    backend: &Backend<'_>,
    hooks: Hooks,
    entries: Entries,
    options: &Options,
) -> Result<ucsan_model::Unit, Error> {
    hooks.drop_debug_information();
    let mut constants = fast::constants::Constants::new(hooks.module);
    if !options.is_model {
        for function in prepare::instrumented(hooks.module) {
            fast::comparisons::log(hooks, function, &mut constants);
        }
    }
    constants.finish(options.unit_id);
    fast::entries::add_table(hooks, entries, options.unit_id);
    let mut unit = ucsan_model::Unit::default();
    fast::entries::describe(hooks.module, &mut unit);
    if cfg!(debug_assertions) {
        backend.verify()?;
    }
    backend.run("default<O0>")?;
    Ok(unit)
}
