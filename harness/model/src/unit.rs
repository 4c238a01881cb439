//! One instrumented translation unit, as the pass describes it.

use serde::{Deserialize, Serialize};

use crate::driver::Driver;

/// Ends the linker name of every function in a unit built for exploration, declared ones too.
///
/// The user's `main`, `malloc` or `write` thus never meets the runtime's or the C library's. The
/// linking step defines the names that no unit does.
pub const SYMBOL_SUFFIX: &str = ".uc";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unit {
    /// The low 40 bits tell the units of a program apart; the rest are zero.
    pub id: u64,
    /// The main source file, as the compiler was given it.
    pub source: String,
    pub language: Language,
    /// A library model: its faults belong to the caller, and its loops have no limit.
    pub is_model: bool,
    /// Source paths, absolute where debug information allows, and the names of inlined functions.
    pub strings: Vec<String>,
    /// Definitions, and the declarations that the unit uses.
    pub functions: Vec<Function>,
    /// Definitions, and the declarations that the unit uses.
    pub globals: Vec<Global>,
    pub sites: Vec<Site>,
    /// The generated driver that calls its functions. No other function of such a unit is an entry.
    pub driver: Option<Driver>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Language {
    #[default]
    C,
    Cpp,
    Rust,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Function {
    /// The linker name that the compiler gave it, so mangled for C++ and Rust.
    pub symbol: String,
    /// Invisible to other units.
    pub local: bool,
    /// Another unit's definition may replace it.
    pub weak: bool,
    pub no_return: bool,
    /// Bit `i` is set if its `i`-th pointer parameter is known to point to something constant.
    #[serde(default)]
    pub read_only: u8,
    pub body: Option<Body>,
}

/// The definition of a function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Body {
    /// The name in the source, without scope or signature.
    pub name: String,
    pub position: Option<Position>,
    /// The arguments at the level of the calling convention, where a small struct is split in two.
    pub arguments: Vec<Argument>,
    pub variadic: bool,
    /// Indices in [`Unit::functions`] of what it calls or takes the address of.
    pub uses_functions: Vec<u32>,
    /// Indices in [`Unit::globals`].
    pub uses_globals: Vec<u32>,
    /// Indices in [`Unit::sites`].
    pub sites: std::ops::Range<u32>,
    /// Changes when the code does, and not when it only moves.
    pub hash: u64,
}

/// One scalar that the caller of a function supplies.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Argument {
    /// The source parameter that it belongs to, counting from 0 and including `this`.
    pub parameter: u32,
    /// Where it lies within that parameter.
    pub offset: u32,
    pub passing: Passing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Passing {
    /// An integer or a floating-point number.
    Number {
        bits: u32,
    },
    Pointer {
        restrict: bool,
        non_null: bool,
    },
    /// The address of a copy of the parameter.
    Copy {
        size: u32,
    },
    /// The address at which to build the result; it belongs to no parameter.
    Result {
        size: u32,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Global {
    /// The linker name.
    pub symbol: String,
    pub size: u64,
    pub defined: bool,
    /// Invisible to other units.
    pub local: bool,
    pub constant: bool,
    /// The unit does nothing with it but read it.
    #[serde(default)]
    pub only_read: bool,
    /// Changes when its initialiser does.
    pub hash: u64,
    /// Indices in [`Unit::functions`] that its initialiser points to.
    pub uses_functions: Vec<u32>,
    /// Indices in [`Unit::globals`] that its initialiser points to.
    pub uses_globals: Vec<u32>,
}

/// A place in the code that the runtime can name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    /// Index in [`Unit::functions`].
    pub function: u32,
    pub kind: SiteKind,
    /// Innermost first: more than one where code was inlined, none without debug information.
    pub positions: Vec<Position>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum SiteKind {
    /// A two-way decision. A `switch` has one for each target but the default.
    Branch,
    Loop,
    Access,
    /// `callee` is an index in [`Unit::functions`]; an indirect call has none.
    Call {
        callee: Option<u32>,
    },
    /// A local variable, whose name is an index in [`Unit::strings`].
    Variable {
        name: Option<u32>,
    },
    /// Something that runs natively; `what` is an index in [`Unit::strings`].
    Unmodelled {
        what: u32,
    },
    Other,
}

/// A source position in compact form; [`Unit::locate`] spells it out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// Index in [`Unit::strings`].
    pub file: u32,
    /// Index in [`Unit::strings`] of the function's linker name, or else its source name.
    pub function: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location<'a> {
    pub file: &'a str,
    /// Possibly mangled.
    pub function: &'a str,
    pub line: u32,
    pub column: u32,
}

impl Unit {
    /// Whether it holds a Rust crate, linked with its driver and with what it uses of the standard
    /// library. Plain bitcode from rustc has neither.
    pub fn is_rust_crate(&self) -> bool {
        self.language == Language::Rust && self.driver.is_some()
    }

    /// The string with this index; empty if there is none.
    pub fn string(&self, index: u32) -> &str {
        self.strings.get(index as usize).map_or("", String::as_str)
    }

    pub fn sites_in(&self, body: &Body) -> &[Site] {
        let range = body.sites.start as usize..body.sites.end as usize;
        self.sites.get(range).unwrap_or_default()
    }

    pub fn locate(&self, position: &Position) -> Location<'_> {
        Location {
            file: self.string(position.file),
            function: self.string(position.function),
            line: position.line,
            column: position.column,
        }
    }
}
