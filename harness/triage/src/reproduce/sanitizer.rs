//! Which stock sanitizer can see a fault, and what it calls that.

use itertools::Itertools;
use ucsan_explorer::{Storage, Witness};
use ucsan_runtime::abi::Code;

use crate::fault::{code_of, region_of};

/// The kind of fault, as far as it matters to sanitizers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sanitizer {
    pub code: Option<Code>,
    /// The access leaves an array field and stays inside the object.
    pub within_object: bool,
    /// The access lies before the start of a global.
    pub before_global: bool,
    /// The object is a variable.
    off_heap: bool,
    /// An assertion of the C++ library found it.
    pub is_asserted: bool,
    /// The processor jumps to null, so the sanitizer knows no line.
    pub is_null_call: bool,
}

impl Sanitizer {
    pub fn of(witness: &Witness) -> Self {
        let region = region_of(witness);
        let code = code_of(witness);
        let storage = region.map(|region| region.storage);
        Self {
            code,
            within_object: code == Some(Code::OutOfBounds)
                && region.is_some_and(|r| r.field.is_some()),
            before_global: code == Some(Code::OutOfBounds)
                && region.is_some_and(|r| matches!(r.storage, Storage::Global(_)) && r.offset < 0),
            is_asserted: witness
                .inside
                .as_deref()
                .is_some_and(|name| name == "__library_assertion"),
            is_null_call: code == Some(Code::NullDereference)
                && witness
                    .fault
                    .as_ref()
                    .is_some_and(|fault| fault.length == 0),
            off_heap: matches!(storage, Some(Storage::Stack | Storage::Global(_))),
        }
    }

    pub fn flags(self) -> &'static [&'static str] {
        match self.code {
            Some(Code::Uninitialised) => &["-fsanitize=memory"],
            _ if self.is_asserted => &["-fsanitize=address", "-D_GLIBCXX_ASSERTIONS"],
            _ if self.within_object => &[
                "-fsanitize=address,array-bounds",
                "-fno-sanitize-recover=all",
            ],
            _ => &["-fsanitize=address"],
        }
    }

    /// Why AddressSanitizer alone may show nothing.
    pub fn blindness(self) -> Option<&'static str> {
        match self.code? {
            Code::Uninitialised => {
                Some("AddressSanitizer does not track initialisation; MemorySanitizer does")
            }
            Code::MissingArgument => {
                Some("no stock sanitizer knows how many arguments a call passed")
            }
            Code::DanglingResult => {
                Some("stock sanitizers see a dangling result only once a caller uses it")
            }
            Code::Upcast => Some("no stock sanitizer knows where an input object starts"),
            _ if self.within_object => Some(
                "stock sanitizers see an overflow from one field into the next only where the array itself is indexed",
            ),
            _ if self.before_global => {
                Some("AddressSanitizer guards the end of a global, and not its start")
            }
            _ => None,
        }
    }

    /// A definition that keeps AddressSanitizer from blaming the reproducer's own allocations.
    pub fn options(self) -> String {
        let mut options = vec![
            "allocator_may_return_null=1",
            "handle_abort=1",
            "handle_sigill=1",
            "handle_sigtrap=1",
        ];
        // Detecting it moves locals off the stack.
        options.push(match self.code {
            Some(Code::StackExhaustion) => "detect_stack_use_after_return=0",
            _ => "detect_stack_use_after_return=1",
        });
        options.extend((self.code != Some(Code::Leak)).then_some("detect_leaks=0"));
        if !matches!(self.code, Some(Code::InvalidFree | Code::MismatchedFree)) {
            options.push("alloc_dealloc_mismatch=0");
        }
        if self.code != Some(Code::MismatchedFree) {
            options.push("new_delete_type_mismatch=0");
        }
        let mut lines = (options.chunks(3)).map(|line| format!("\"{} \"", line.join(" ")));
        format!(
            "const char *repro_options(void) __asm__(\"__asan_default_options\");\n\
             const char *repro_options(void) {{\n    return {};\n}}",
            lines.join("\n           ")
        )
    }

    /// Whether a sanitizer's name for an error fits this fault.
    pub fn fits(self, error: &str) -> bool {
        let names: &[&str] = match self.code {
            _ if self.is_asserted => &["ABRT"],
            Some(Code::OutOfBounds) => &[
                "overflow",
                "underflow",
                "SEGV",
                "negative-size",
                "unknown-crash",
                "overlap",
                "out of bounds",
            ],
            Some(Code::UseAfterFree | Code::DanglingResult) => &["use-after"],
            Some(Code::OverlappingCopy) => &["param-overlap"],
            Some(Code::MismatchedFree) => &["alloc-dealloc-mismatch", "new-delete-type-mismatch"],
            Some(Code::MissingArgument) => &["SEGV"],
            Some(Code::Misaligned) => &["misaligned", "SEGV"],
            Some(Code::Uninitialised) => &["uninitialized"],
            Some(Code::NullDereference) => &["SEGV"],
            Some(Code::DivisionByZero | Code::DivisionOverflow) => &["FPE"],
            Some(Code::DoubleFree) => &["double-free"],
            Some(Code::InvalidFree) => &["bad-free", "mismatch", "SEGV"],
            Some(Code::Abort) => &["ABRT", "ILL", "TRAP"],
            Some(Code::Signal) => &["SEGV", "BUS", "ILL", "FPE", "TRAP", "stack-overflow"],
            Some(Code::StackExhaustion) => &["stack-overflow"],
            _ => &[],
        };
        names.iter().any(|name| error.contains(name))
            && !(self.off_heap && error.starts_with("heap-"))
    }
}
