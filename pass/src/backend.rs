//! Reading IR, running LLVM's passes and emitting an object.

use std::cell::RefCell;
use std::ffi::c_void;
use std::ptr;
use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::llvm_sys::prelude::LLVMDiagnosticInfoRef;
use inkwell::llvm_sys::target_machine::LLVMTargetMachineRef;
use inkwell::llvm_sys::{LLVMDiagnosticSeverity, core, ir_reader, support};
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};

use crate::error::Error;
use crate::ir::take_message;
use crate::options::Options;

const TRIPLE: &str = "x86_64-unknown-linux-gnu";

thread_local! {
    /// The errors that LLVM has reported. Without a handler it would end the process.
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    // SAFETY: LLVM passes a live diagnostic, whose description is ours to free.
    unsafe {
        if core::LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
            let message = take_message(core::LLVMGetDiagInfoDescription(diagnostic));
            ERRORS.with_borrow_mut(|errors| errors.push(message));
        }
    }
}

unsafe extern "C" {
    fn ucsan_use_init_array(machine: LLVMTargetMachineRef);
}

pub struct Backend<'a> {
    pub module: Module<'a>,
    machine: TargetMachine,
}

impl<'a> Backend<'a> {
    pub fn read(context: &'a Context, ir: &[u8], options: &Options) -> Result<Self, Error> {
        let module = parse(context, ir)?;
        let triple = module.get_triple().as_str().to_string_lossy().into_owned();
        let fits =
            triple.starts_with("x86_64") && triple.contains("linux") && !triple.ends_with("x32");
        if !fits && !triple.is_empty() {
            return Err(Error::Target(triple));
        }
        let machine = machine(options)?;
        // SAFETY: the machine is alive, and nothing else uses it yet.
        unsafe { ucsan_use_init_array(machine.as_mut_ptr()) };
        module.set_triple(&machine.get_triple());
        if module.get_data_layout().as_str().is_empty() {
            module.set_data_layout(&machine.get_target_data().get_data_layout());
        }
        // Compilers write valid bitcode; people write text.
        if std::str::from_utf8(ir).is_ok() {
            module
                .verify()
                .map_err(|cause| Error::Unreadable(cause.to_string()))?;
        }
        Ok(Self { module, machine })
    }

    /// What LLVM has reported since this was last asked.
    pub fn errors() -> String {
        ERRORS.take().join("\n")
    }

    pub fn run(&self, passes: &str) -> Result<(), Error> {
        let options = PassBuilderOptions::create();
        // Each copy of a loop's body would keep its checks.
        options.set_loop_unrolling(false);
        (self.module.run_passes(passes, &self.machine, options))
            .map_err(|cause| Error::Internal(cause.to_string()))
    }

    pub fn verify(&self) -> Result<(), Error> {
        self.module
            .verify()
            .map_err(|cause| Error::Internal(cause.to_string()))
    }

    pub fn emit(&self) -> Result<Vec<u8>, Error> {
        ERRORS.take();
        let object = (self
            .machine
            .write_to_memory_buffer(&self.module, FileType::Object))
        .map_err(|cause| Error::Backend(cause.to_string()))?;
        match ERRORS.take() {
            errors if errors.is_empty() => Ok(object.as_slice().to_vec()),
            errors => Err(Error::Backend(errors.join("\n"))),
        }
    }
}

fn parse<'a>(context: &'a Context, ir: &[u8]) -> Result<Module<'a>, Error> {
    let (mut module, mut message) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the buffer is a copy that the parser only borrows. It sets `module` if it succeeds,
    // and otherwise `message`; both are then ours.
    unsafe {
        core::LLVMContextSetDiagnosticHandler(context.raw(), Some(record), ptr::null_mut());
        let buffer = core::LLVMCreateMemoryBufferWithMemoryRangeCopy(
            ir.as_ptr().cast(),
            ir.len(),
            c"input".as_ptr(),
        );
        let failed =
            ir_reader::LLVMParseIRInContext2(context.raw(), buffer, &mut module, &mut message);
        core::LLVMDisposeMemoryBuffer(buffer);
        if failed == 0 {
            return Ok(Module::new(module));
        }
        Err(Error::Unreadable(take_message(message).trim_end().into()))
    }
}

fn machine(options: &Options) -> Result<TargetMachine, Error> {
    Target::initialize_x86(&InitializationConfig::default());
    set_llvm_options();
    let level = match options.optimisation {
        0 => OptimizationLevel::None,
        1 => OptimizationLevel::Less,
        _ => OptimizationLevel::Default,
    };
    let relocation = if options.has_fixed_address() {
        RelocMode::Static
    } else {
        RelocMode::PIC
    };
    let triple = TargetTriple::create(TRIPLE);
    let target =
        Target::from_triple(&triple).map_err(|cause| Error::Internal(cause.to_string()))?;
    target
        .create_target_machine(&triple, "x86-64", "", level, relocation, CodeModel::Small)
        .ok_or_else(|| Error::Internal("LLVM has no x86-64 back end".into()))
}

/// Tunes code generation for checks. LLVM has only these global switches for that.
fn set_llvm_options() {
    static ONCE: Once = Once::new();
    let words = [
        c"ucsan",
        // Each check has a block that reports it, and comparing those with each other takes long.
        c"-enable-tail-merge=0",
        c"-tail-dup-placement=0",
        // Choosing a provenance must not become a branch.
        c"-x86-cmov-converter=0",
    ];
    let words = words.map(|word| word.as_ptr());
    // SAFETY: the words are C strings, and no thread generates code before this has returned.
    ONCE.call_once(|| unsafe {
        support::LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr());
    });
}
