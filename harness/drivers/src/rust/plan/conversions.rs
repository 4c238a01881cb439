//! How the types of the standard library are made from simpler ones. To add a type, add a row.

/// What a library type is made from. `First` and `Second` are its generic arguments.
#[derive(Clone, Copy)]
pub(super) enum Source {
    First,
    Second,
    VecOfFirst,
    VecOfPairs,
    Text,
    Bytes,
    Plain(&'static str),
}

/// A type's path without `std::`, and an expression with `$` for each of its sources in turn.
#[rustfmt::skip]
pub(super) const CONVERSIONS: &[(&str, &str, &[Source])] = {
    use Source::*;
    &[
        ("Option", "None", &[]),
        ("Option", "Some($)", &[First]),
        ("result::Result", "Ok($)", &[First]),
        ("result::Result", "Err($)", &[Second]),
        ("Box", "Box::new($)", &[First]),
        ("rc::Rc", "std::rc::Rc::new($)", &[First]),
        ("sync::Arc", "std::sync::Arc::new($)", &[First]),
        ("sync::Mutex", "std::sync::Mutex::new($)", &[First]),
        ("cell::Cell", "std::cell::Cell::new($)", &[First]),
        ("cell::RefCell", "std::cell::RefCell::new($)", &[First]),
        ("cell::UnsafeCell", "std::cell::UnsafeCell::new($)", &[First]),
        ("pin::Pin", "std::pin::Pin::new($)", &[First]),
        ("mem::ManuallyDrop", "std::mem::ManuallyDrop::new($)", &[First]),
        ("mem::MaybeUninit", "std::mem::MaybeUninit::new($)", &[First]),
        ("mem::MaybeUninit", "std::mem::MaybeUninit::uninit()", &[]),
        ("marker::PhantomData", "std::marker::PhantomData", &[]),
        ("ptr::NonNull", "std::ptr::NonNull::from(leak($))", &[First]),
        ("num::Wrapping", "std::num::Wrapping($)", &[First]),
        ("num::NonZero", "std::num::NonZero::new($).unwrap()", &[First]),
        ("num::NonZeroU8", "std::num::NonZeroU8::new($).unwrap()", &[Plain("u8")]),
        ("num::NonZeroU16", "std::num::NonZeroU16::new($).unwrap()", &[Plain("u16")]),
        ("num::NonZeroU32", "std::num::NonZeroU32::new($).unwrap()", &[Plain("u32")]),
        ("num::NonZeroU64", "std::num::NonZeroU64::new($).unwrap()", &[Plain("u64")]),
        ("num::NonZeroUsize", "std::num::NonZeroUsize::new($).unwrap()", &[Plain("usize")]),
        ("cmp::Ordering", "i8::cmp(&$, &0)", &[Plain("i8")]),
        ("ops::Range", "($..$)", &[First, First]),
        ("ops::RangeInclusive", "($..=$)", &[First, First]),
        ("ops::RangeFrom", "($..)", &[First]),
        ("ops::RangeTo", "(..$)", &[First]),
        ("ops::RangeToInclusive", "(..=$)", &[First]),
        ("ops::Bound", "std::ops::Bound::Unbounded", &[]),
        ("ops::Bound", "std::ops::Bound::Included($)", &[First]),
        ("ops::Bound", "std::ops::Bound::Excluded($)", &[First]),
        ("sync::RwLock", "std::sync::RwLock::new($)", &[First]),
        ("sync::atomic::AtomicBool", "std::sync::atomic::AtomicBool::new($)", &[Plain("bool")]),
        ("sync::atomic::AtomicUsize", "std::sync::atomic::AtomicUsize::new($)", &[Plain("usize")]),
        ("sync::atomic::Ordering", "std::sync::atomic::Ordering::SeqCst", &[]),
        ("task::Context", "std::task::Context::from_waker(std::task::Waker::noop())", &[]),
        ("task::Waker", "std::task::Waker::noop().clone()", &[]),
        ("borrow::Cow", "std::borrow::Cow::Owned($)", &[First]),
        ("io::Error", "std::io::Error::from(std::io::ErrorKind::Other)", &[]),
        ("io::IoSlice", "std::io::IoSlice::new(Vec::leak($))", &[Bytes]),
        ("io::IoSliceMut", "std::io::IoSliceMut::new(Vec::leak($))", &[Bytes]),
        ("io::SeekFrom", "std::io::SeekFrom::Start($)", &[Plain("u64")]),
        ("io::SeekFrom", "std::io::SeekFrom::Current($)", &[Plain("i64")]),
        ("io::SeekFrom", "std::io::SeekFrom::End($)", &[Plain("i64")]),
        ("fmt::Arguments", "format_args!(\"text\")", &[]),
        ("ops::RangeFull", "(..)", &[]),
        ("time::Duration", "std::time::Duration::from_nanos($)", &[Plain("u64")]),
        ("alloc::Layout", "std::alloc::Layout::from_size_align($, 1 << ($ % 8)).unwrap()", &[Plain("usize"), Plain("u8")]),
        ("collections::VecDeque", "std::collections::VecDeque::from($)", &[VecOfFirst]),
        ("collections::BinaryHeap", "std::collections::BinaryHeap::from($)", &[VecOfFirst]),
        ("collections::BTreeSet", "std::collections::BTreeSet::from_iter($)", &[VecOfFirst]),
        ("collections::HashSet", "std::collections::HashSet::from_iter($)", &[VecOfFirst]),
        ("collections::BTreeMap", "std::collections::BTreeMap::from_iter($)", &[VecOfPairs]),
        ("collections::HashMap", "std::collections::HashMap::from_iter($)", &[VecOfPairs]),
        ("hash::RandomState", "std::hash::RandomState::new()", &[]),
        ("hash::DefaultHasher", "std::hash::DefaultHasher::new()", &[]),
        ("ffi::CString", "std::ffi::CString::new::<Vec<u8>>($).unwrap()", &[Bytes]),
        ("ffi::OsString", "std::ffi::OsString::from($)", &[Text]),
        ("path::PathBuf", "std::path::PathBuf::from($)", &[Text]),
        ("io::Cursor", "std::io::Cursor::new($)", &[First]),
        ("Empty", "Empty", &[]),
        ("Reader", "Reader(Vec::leak($))", &[Bytes]),
    ]
};

/// The primitive behind one of the library's names for C's types.
pub(super) fn c_type(path: &str) -> Option<&'static str> {
    Some(match path.rsplit_once("::c_")?.1 {
        "char" | "schar" => "i8",
        "uchar" => "u8",
        "short" => "i16",
        "ushort" => "u16",
        "int" => "i32",
        "uint" => "u32",
        "long" | "longlong" => "i64",
        "ulong" | "ulonglong" => "u64",
        "float" => "f32",
        "double" => "f64",
        _ => return None,
    })
}
