//! What the explorer tells the runtime before any run: the entry, the scope and the checkers.

/// Bits of [`Plan::options`].
pub mod option {
    pub const UNINITIALISED: u32 = 1 << 0;
    pub const LIFETIMES: u32 = 1 << 1;
    pub const BOUNDS: u32 = 1 << 2;
    pub const NULL: u32 = 1 << 3;
    pub const DIVISION: u32 = 1 << 4;
    pub const LEAKS: u32 = 1 << 5;
    pub const NO_UPCAST: u32 = 1 << 6;
    pub const RESIGN: u32 = 1 << 7;
    pub const FAIL_ALLOCATIONS: u32 = 1 << 8;
    /// `errno` is input after a stub.
    pub const STUB_ERRNO: u32 = 1 << 9;
    /// `errno` is input at the entry.
    pub const FIRST_ERRNO: u32 = 1 << 10;
    /// The entry is a libFuzzer harness, whose first argument is no input but always leads to its bytes.
    pub const HARNESS: u32 = 1 << 11;
    /// The checkers also report the kinds of error that UCSan's own do not.
    pub const ALL_KINDS: u32 = 1 << 12;
    pub const VALIDITY: u32 = 1 << 16;
    pub const PANICS: u32 = 1 << 17;
}

pub const MAX_INITIALISERS: usize = 8;

#[repr(C)]
pub struct Plan {
    pub options: u32,
    /// The index of the entry in `dispatch`.
    pub entry: u32,
    pub argument_count: u32,
    pub unit_count: u32,
    pub filter_length: u32,
    pub member_count: u32,
    pub initialiser_count: u32,
    /// If not 0, one more than the index in `dispatch` of the harness's `LLVMFuzzerInitialize`.
    pub harness_initialiser: u32,
    /// The indices in `dispatch` of the functions that run after the constructors.
    pub initialisers: [u32; MAX_INITIALISERS],
    pub arguments: [EntryArgument; super::c::UCSAN_ARGUMENTS as usize],
    pub result: EntryResult,
    /// A seccomp program that each running process adds to those that it inherited.
    pub filter: [u64; 4096],
    /// Sorted by layout.
    pub members: [Member; Member::MOST],
    pub units: [UnitPlan; 1 << 14],
    /// One for each function of each unit.
    pub dispatch: [Dispatch; 1 << 20],
    /// A [`Role`] for each global of each unit.
    pub roles: [u8; 1 << 21],
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct EntryArgument {
    /// A packed [`Scalar`](super::Scalar), whose offset is within the parameter.
    pub scalar: u64,
    pub parameter: u64,
    /// Those of the struct that it points to.
    pub fields: Fields,
}

/// The offsets at which the scalar fields of a struct start, one bit each. Arrays, unions and
/// bit-fields are left out: like padding, they are often rightly uninitialised in part.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Fields(u128);

impl Fields {
    /// No field from this offset on is held.
    pub const REACH: u64 = u128::BITS as u64;

    /// `offset` is below [`Self::REACH`].
    pub fn insert(&mut self, offset: u64) {
        self.0 |= 1 << offset;
    }

    pub fn offsets(mut self) -> impl Iterator<Item = u64> {
        core::iter::from_fn(move || {
            let lowest = self.0.trailing_zeros();
            self.0 &= self.0.checked_sub(1)?;
            Some(lowest.into())
        })
    }
}

/// The struct that the entry returns, and the one that its result points to.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct EntryResult {
    pub fields: Fields,
    pub fields_behind: Fields,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct UnitPlan {
    pub id: u64,
    pub first_function: u32,
    pub first_global: u32,
}

/// A C++ container within a type of input object, or a pointer that leads to one.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Member {
    /// Stands for the type that it lies in. That of parameter n is n + 1.
    pub layout: u32,
    /// The size of that type.
    pub stride: u32,
    /// The layout of what it points to, or 0.
    pub target: u32,
    /// The size of an element.
    pub element: u32,
    /// The offset of the pointer, and from there those of the length and the capacity.
    pub pointer: u32,
    pub length: i32,
    pub capacity: i32,
    /// A [`MemberKind`].
    pub kind: u8,
    pub read_only: u8,
    /// For a tree whose keys are integers in rising order, their size and whether they have a sign.
    pub key_bytes: u8,
    pub key_signed: u8,
    /// If it lies in a variant, one more than the index of its alternative, and from its pointer
    /// the offset of the variant's index.
    pub alternative: u8,
    pub selector: i32,
}

impl Member {
    /// The first layout that is no parameter's.
    pub const FIRST_TYPE: u32 = super::c::UCSAN_ARGUMENTS + 1;
    pub const MOST: usize = 1 << 14;

    /// Those of one layout, among all that are sorted by it.
    pub fn of(all: &[Self], layout: u32) -> &[Self] {
        let all = &all[all.partition_point(|member| member.layout < layout)..];
        &all[..all.partition_point(|member| member.layout == layout)]
    }

    /// Whether its elements lie in nodes of their own.
    pub fn has_nodes(&self) -> bool {
        self.kind == MemberKind::List as u8 || self.kind == MemberKind::Tree as u8
    }

    /// The one whose pointer is at an offset in an array of a layout.
    pub fn at(all: &[Self], layout: u32, offset: i32) -> Option<&Self> {
        let offset = u32::try_from(offset).ok()?;
        Self::of(all, layout)
            .iter()
            .find(|member| member.pointer == offset % member.stride.max(1))
    }

    pub fn is_container(&self) -> bool {
        self.kind != MemberKind::Pointer as u8
    }
}

numbered! {
    pub enum MemberKind: u8 {
        Pointer,
        /// Its length and capacity are pointers. The input in the first of them is a count.
        Vector,
        String,
        /// libc++'s, whose capacity counts the terminator and has a flag in its lowest bit.
        FlaggedString,
        /// libstdc++'s. The input is a count and an array of elements, which the runtime moves into nodes.
        List,
        /// The same for `map`, `set` and their kin.
        Tree,
        /// Its `pointer` is the place of the index, and its `element` the number of alternatives.
        Variant,
    }
}

/// The buffer that a library function with no model takes, by the indices of its arguments.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Buffer {
    pub pointer: u8,
    /// The argument that counts the elements, or one of the constants below.
    pub count: u8,
    /// The size of one; 0 if the function takes no known buffer.
    pub element: u8,
    /// Whether it is only read.
    pub is_read: u8,
}

impl Buffer {
    pub const ONE: u8 = u8::MAX;
    /// The bytes of an IP address, whose family is the first argument.
    pub const ADDRESS: u8 = u8::MAX - 1;
    /// The characters up to a terminator.
    pub const STRING: u8 = u8::MAX - 2;
}

/// What a call to one function does.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Dispatch {
    /// An [`Action`].
    pub action: u8,
    /// Whether `arguments` and `invert` apply.
    pub custom: u8,
    pub invert: u8,
    /// Bit `i` is set if a stub may not write through its `i`-th pointer argument.
    pub read_only: u8,
    /// For each of the model's arguments, which of the call's it is; any other number gives zero.
    pub arguments: [u8; 9],
    /// Whether it is a function of a library that has no model.
    pub is_library: u8,
    pub buffer: Buffer,
    /// Whether nothing checks what the function does with its pointers, which is a gap.
    pub unchecked: u8,
    /// An index in [`Plan::dispatch`], or a [`Primitive`].
    pub target: u32,
    /// If not 0, one more than the index of a function that gets the call, unless it makes the call.
    pub shim: u32,
}

impl Dispatch {
    /// The target of a stub, unless its function has a body for constructors to run.
    pub const NO_BODY: u32 = u32::MAX;
}

numbered! {
    pub enum Action: u8 {
        /// Call `target`, which is the user's code.
        Run,
        /// Call `target`, which is an instrumented model.
        Model,
        /// The runtime does the work of the primitive `target`.
        Primitive,
        /// The same for the [`RustPrimitive`] `target`.
        Rust,
        /// Return fresh input.
        Stub,
        /// A stub that reads what its arguments point to and writes nothing.
        Output,
        /// A stub that never returns, so the run ends.
        End,
        /// Call uninstrumented code, which may do anything, so the process is not used again.
        Native,
        /// Call uninstrumented code whose only effect is its result.
        Pure,
        /// Call uninstrumented code that unwinds or jumps, and neither reads nor writes input.
        Control,
        /// The C++ library's: `Native`, but `Stub` on an object that is input.
        Library,
        /// Writes to a C++ stream: skipped unless the program made that. `target` is as for a stub.
        Insert,
        /// Any other use of a C++ stream that needs care. `target` is a [`StreamUse`].
        Extract,
        /// As `Control`, for `setjmp` and its kin.
        SetJump,
        /// As `Control`, and the second argument becomes the result of `setjmp`.
        LongJump,
    }
}

numbered! {
    /// What a native function of the C++ library does with the stream that is its first argument.
    pub enum StreamUse: u8 {
        /// Reads, and stores what it read in some way that has no model.
        Read,
        /// Returns a character, a count or a position.
        Ask,
        /// Each stores a number of so many bits through its second argument.
        Number16,
        Number32,
        Number64,
        /// Fills its second argument with as many bytes as its third says.
        Block,
        /// The same, with a terminator among them.
        Text,
        /// Its result depends on the file system.
        File,
        /// Works on a locale, which may be the copy of an invented stream's.
        Locale,
        /// Each constructs the sentry that is its first argument, for the stream that is its second.
        InputSentry,
        OutputSentry,
        /// Destroys the sentry of an output stream.
        OutputEnd,
    }
}

numbered! {
    pub enum Role: u8 {
        /// Another unit's or a library's.
        Reference,
        Concrete,
        /// Concrete, and the state of a model, which the program cannot see.
        Model,
        Input,
        /// Input would break its invariants, so it keeps its value, and a use of it loses precision.
        Kept,
    }
}

numbered! {
    /// The functions that the runtime implements itself. Their arguments are those of the C
    /// function or the harness function of the same name.
    pub enum Primitive: u32 {
        Malloc,
        Calloc,
        Realloc,
        /// Takes the alignment, then the size.
        AlignedAlloc,
        /// An allocation that ends the run where `malloc` would fail.
        New,
        Free,
        Memmove,
        Memset,
        Memcmp,
        Memchr,
        Strlen,
        Strnlen,
        Strchr,
        Strcmp,
        Strncmp,
        Exit,
        /// Runs no handler of `atexit`.
        ExitAtOnce,
        AtExit,
        /// Registers the destructor of a static object, and its argument.
        DestroyAtExit,
        Abort,
        StartThread,
        /// Returns zero.
        Nothing,
        SymbolizeInput,
        AssumeCond,
        AssertCond,
        AssumeAllocated,
        AssumeInit,
        AssumeFreed,
        AssertAllocated,
        AssertInit,
        AssertFreed,
        /// For models: `(p, n)` writes n bytes of fresh input.
        FillInput,
        /// For models: `()` returns fresh input.
        FreshInput,
        /// For models: `(c, a, b)` picks a 64-bit integer without branching.
        Select,
        /// For models: `(x)` returns a 64-bit integer as a constant; other runs try other values.
        Concretise,
        /// For models: `()` records that precision was lost here.
        Imprecise,
        /// For models: `(x)` is as `Concretise`, but no run tries another value.
        ConcretiseOnce,
        /// For models: `(x)` returns the bits that this run has, and leaves the path as it is.
        Sample,
        /// For models: `(x)` says whether a value depends on input.
        IsInput,
        /// For models: `(p)` says whether a pointer is one that is input, plus a constant other than zero.
        IsMember,
        /// For models: `(x)` says whether a word is input that has never been taken for a pointer.
        IsNumber,
        /// For models: `(to, written, from, read)` checks that two ranges have no byte in common.
        Apart,
        /// For programs of calls: `(p)` says whether an object is alive, and on the heap.
        Status,
        /// For programs of calls: `(holder, other)` says whether pointers connect two objects.
        Relation,
        /// For models: `(to, from, n)` copies what can be read of n bytes, and zeros for the rest.
        Peek,
        /// For models: `(p, n)` checks that n bytes can be read.
        Check,
        /// Returns one.
        One,
        /// `()` returns the address of `errno`.
        Errno,
        /// For models: `()` says whether the call fails, which is input, and if so sets `errno`.
        Fails,
        /// For models: `()` says that the call's input includes values that cannot really occur.
        Guess,
        /// For models: `()` discards the run, and records that precision was lost.
        GiveUp,
        Memcpy,
        /// As `Free`, for C++'s operators. The pass has checked the block's family.
        Delete,
        /// For models: `(n)` returns n zero bytes at the start of a page, or null.
        Map,
        /// For models: `(p, n)` ends a mapping.
        Unmap,
        /// For models: `(x)` checks that a value is initialised.
        Use,
        /// For models: `(p, n)` checks n bytes that leave the process.
        Output,
        /// For models: `(p)` says whether a use of that byte would be reported as uninitialised.
        IsUnwritten,
        /// `(holds, text)` stands for an assertion of libstdc++'s.
        LibraryAssertion,
        /// `(start, end, old, new)` says where the elements of a vector end within its block.
        VectorSize,
    }
}

numbered! {
    /// What the runtime does for Rust. The first four are the global allocator's functions.
    pub enum RustPrimitive: u32 {
        Allocate,
        AllocateZeroed,
        Reallocate,
        Free,
        /// `(filled, size, alignment, mask)` returns a block that starts with masked input.
        Buffer,
        /// `()` returns fresh input of the caller's result type.
        Input,
        /// `(c)` discards the run unless c holds.
        Assume,
        /// `(c, code)`.
        Check,
        /// `(p, alignment)`.
        Aligned,
        /// `(p, n, is_text)` checks that safe code can read n bytes.
        Expose,
        /// `()` comes before the unwinding of a panic.
        Panicking,
        /// `(p, q, is_strict)` checks, in a strict run, that q is in p's object or at its end.
        Offset,
        /// `()` reports that the run has come to this site.
        Reached,
    }
}

impl RustPrimitive {
    /// The one that code calls by this name.
    pub fn named(symbol: &str) -> Option<Self> {
        Some(match symbol.strip_prefix("__ucsan_rust_")? {
            "allocate" => Self::Allocate,
            "allocate_zeroed" => Self::AllocateZeroed,
            "reallocate" => Self::Reallocate,
            "free" => Self::Free,
            "buffer" => Self::Buffer,
            "input" => Self::Input,
            "assume" => Self::Assume,
            "check" => Self::Check,
            "aligned" => Self::Aligned,
            "expose" => Self::Expose,
            "panicking" => Self::Panicking,
            "offset" => Self::Offset,
            "reached" => Self::Reached,
            name if name.starts_with("check.") => Self::Check,
            _ => return None,
        })
    }
}
