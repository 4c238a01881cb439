//! Why a constraint cannot be read, has no meaning for a seed, or cannot be applied to it.

use ucsan_model::words::count;

/// An object lists every byte between its first and its last, so one far offset could fill the memory.
pub(super) const GROWTH_LIMIT: u64 = 4 << 20;

/// The error is boxed since lowering recurses once for each operator of a long expression, and
/// every frame holds many results.
pub(super) type Result<T> = std::result::Result<T, Box<ConstraintError>>;

#[derive(Debug, thiserror::Error)]
pub enum ConstraintError {
    #[error("`{0:.20}` is not a number that fits")]
    BadNumber(String),
    #[error("`{0:.20}` is not a character")]
    BadCharacter(String),
    #[error("`=` assigns; compare with `==`")]
    Assignment,
    #[error("strings cannot be compared; compare characters, as in s[0] == 'a'")]
    StringLiteral,
    #[error("`{}` is not part of a C expression", .0.escape_debug())]
    Stray(char),
    #[error("the expression has more than the limit of {0} tokens; split it")]
    TooLong(usize),
    #[error("the expression nests deeper than the limit of {0}")]
    TooDeep(usize),
    #[error("expected {what} at `{rest:.20}`")]
    Expected { what: String, rest: String },
    #[error("expected {0} at the end")]
    ExpectedAtEnd(String),
    #[error("a cast can name only numbers and pointers to them, as in `*(int *)p`")]
    CastToRecord,

    #[error("there is no `{0}`: this entry has no input")]
    NoInput(String),
    #[error("there is no `{name}`; the names are {}", choices(known))]
    UnknownName { name: String, known: Vec<String> },
    #[error("`{0}` takes no number; its second result is `{0}#2()`")]
    NumberedCall(String),
    #[error("there is no `{name}({number})`: the seed has {}, counted from 0", count(*listed, name))]
    NoSuchNumber {
        name: String,
        number: usize,
        listed: usize,
    },
    #[error("what precedes `.{0}` is not a struct")]
    FieldOfNumber(String),
    #[error("what precedes `.{0}` is a pointer; write `->{0}`")]
    FieldOfPointer(String),
    #[error("what precedes `{0}` has no known type, so no fields; index its bytes")]
    FieldOfUntyped(String),
    #[error("`{ty}` has no fields, so no `{name}`")]
    NoFields { ty: String, name: String },
    #[error("`{ty}` has no field `{name}`; its fields are {}", choices(known))]
    UnknownField {
        ty: String,
        name: String,
        known: Vec<String>,
    },

    #[error("that operator needs integers, not floating-point numbers")]
    NeedsIntegers,
    #[error("a value of {0} bytes cannot be compared")]
    BadSize(u64),
    #[error("`{0}` is not a number; name a part of it")]
    NotANumber(String),
    #[error("`void` has no value")]
    Void,
    #[error("only objects behind pointers have an address in a seed")]
    NoAddress,
    #[error("`&` needs a variable, or a field that is no bit-field")]
    NotAddressable,
    #[error("an index, or what is added to a pointer, must be a constant integer")]
    VariableIndex,
    #[error("a struct is not a pointer; write `.` after it")]
    DereferencedRecord,
    #[error("a number cannot be dereferenced or indexed")]
    DereferencedNumber,
    #[error("only a pointer in the input can be dereferenced")]
    DereferencedResult,

    #[error("the index {index} is outside an array of {count}")]
    OutsideArray { index: i128, count: u64 },
    #[error("offset {0} lies outside its buffer")]
    OutsideBuffer(i64),
    #[error("the offset {0} is beyond the limit of {limit}", limit = crate::file::OFFSET_LIMIT)]
    FarOffset(i128),
    #[error("a run can use only the first {0} bytes of an object")]
    BeyondRun(u64),
    #[error("only the first 4096 bytes of a string can be set")]
    LongString,
    #[error("the input has no room for another object")]
    NoRoom,
    #[error(
        "the answer sets offset {offset} of object {index}, which makes the seed grow by more \
         than the limit of {GROWTH_LIMIT} bytes; name a part nearer to those that it lists"
    )]
    Growth { index: usize, offset: i32 },
}

fn choices(names: &[String]) -> String {
    match names.split_at_checked(100) {
        Some((first, rest @ [_, ..])) => format!("{}, and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
