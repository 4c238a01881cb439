//! The codes that end a run.

numbered! {
    /// Why a run ended, other than by returning or by `exit`.
    pub enum Code: u8 {
        Timeout = 121,
        AssumptionFalse = 122,
        LoopLimit = 123,
        ObjectTooLarge = 124,
        RecursionLimit = 125,
        ThreadStarted = 127,
        Uninitialised = 150,
        UseAfterFree = 151,
        OutOfBounds = 152,
        NullDereference = 153,
        DivisionByZero = 154,
        DivisionOverflow = 155,
        DoubleFree = 156,
        Leak = 157,
        InvalidFree = 158,
        OverlappingCopy = 159,
        MismatchedFree = 160,
        Upcast = 161,
        MissingArgument = 162,
        DanglingResult = 163,
        BadCast = 164,
        Misaligned = 165,
        InvalidValue = 166,
        Unreachable = 167,
        FloatOverflow = 169,
        Abort = 171,
        Signal = 180,
        StackExhaustion = 181,
    }
}

impl Code {
    /// Whether it is a finding, as opposed to a limit.
    pub fn is_bug(self) -> bool {
        self >= Self::Uninitialised
    }

    /// The `kind` of a finding in reports. Scripts rely on these.
    pub fn name(self) -> &'static str {
        match self {
            Self::Timeout => "timeout",
            Self::AssumptionFalse => "assumption-false",
            Self::LoopLimit => "loop-limit",
            Self::ObjectTooLarge => "object-too-large",
            Self::RecursionLimit => "recursion-limit",
            Self::ThreadStarted => "thread-started",
            Self::Uninitialised => "use-before-init",
            Self::UseAfterFree => "use-after-free",
            Self::OutOfBounds => "out-of-bounds",
            Self::NullDereference => "null-dereference",
            Self::DivisionByZero => "division-by-zero",
            Self::DivisionOverflow => "division-overflow",
            Self::DoubleFree => "double-free",
            Self::Leak => "leak",
            Self::InvalidFree => "invalid-free",
            Self::OverlappingCopy => "overlapping-copy",
            Self::MismatchedFree => "mismatched-free",
            Self::Upcast => "upcast",
            Self::MissingArgument => "missing-argument",
            Self::DanglingResult => "dangling-result",
            Self::BadCast => "bad-cast",
            Self::Misaligned => "misaligned",
            Self::InvalidValue => "invalid-value",
            Self::Unreachable => "unreachable",
            Self::FloatOverflow => "float-cast-overflow",
            Self::Abort => "abort",
            Self::Signal => "fatal-signal",
            Self::StackExhaustion => "stack-exhaustion",
        }
    }
}
