//! A bug with all that a report says of it.

use std::cmp::Reverse;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::place::{Place, Remark};

/// One root cause.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The same from every entry, and after edits to other lines.
    pub id: String,
    pub kind: String,
    pub code: u8,
    pub entry: String,
    /// The innermost frame of the user's code.
    #[serde(flatten)]
    pub place: Place,
    /// The lowest grade that any of `assumptions` allows.
    pub confidence: Confidence,
    pub seed: PathBuf,
    /// The seconds from the start of the search to the first run with this fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found_after: Option<f64>,
    /// What happened: "out-of-bounds write of 4 bytes".
    #[serde(default)]
    pub message: String,
    /// To what: "at offset 16 of `slots`, which is 16 bytes".
    #[serde(default)]
    pub detail: String,
    /// Innermost first.
    #[serde(default)]
    pub stack: Vec<Place>,
    /// Where the object was allocated or declared.
    #[serde(default)]
    pub allocated: Option<Place>,
    /// Where it was freed or went out of scope.
    #[serde(default)]
    pub freed: Option<Place>,
    /// Whether the object is a local whose scope has ended, so that `freed` is no call of `free`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub out_of_scope: bool,
    /// The values that matter. All other input is zero.
    #[serde(default)]
    pub input: Vec<Binding>,
    /// The input as objects and the pointers between them; of a large one, the first few.
    #[serde(default)]
    pub objects: Vec<Object>,
    /// The decisions without which the fault does not occur.
    #[serde(default)]
    pub causes: Vec<Cause>,
    #[serde(default)]
    pub assumptions: Vec<Assumption>,
    /// Whether the code itself shows the mistake, whatever its callers are meant to promise.
    #[serde(default)]
    pub evident: bool,
    /// What a stock sanitizer made of the reproducer; none if that was not tried.
    #[serde(default)]
    pub confirmation: Option<Confirmation>,
    /// The public calls that lead to it, as source text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
    /// The stand-alone program that makes those calls.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproducer: Option<PathBuf>,
    /// In Rust, the function that may have broken a value, for other code to fail on, or the type
    /// whose public fields let the caller do that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspect: Option<Place>,
    /// The type of which the suspect is a constructor or the definition, if it is either.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suspect_builds: Option<String>,
    /// Whether the suspect was given something that code tends to mishandle, such as a huge number.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub provoked: bool,
    /// In Rust, the crate's functions that built and changed the values of the call that fails, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Place>,
    /// The same root cause on other lines or from other entries.
    #[serde(default)]
    pub also: Vec<Sighting>,
}

/// A part of the input in the program's own terms, such as `hdr->len` and `300`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub name: String,
    pub value: String,
}

/// An object of the input, named by its type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Object {
    pub name: String,
    pub fields: Vec<ObjectField>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ObjectField {
    pub name: String,
    pub value: String,
    /// The index in [`Finding::objects`] of what it points to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<usize>,
}

/// A decision on the way to a fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    #[serde(flatten)]
    pub place: Place,
    /// What it required of the input, if that can be said briefly.
    pub condition: Option<String>,
}

/// Something that a finding needs and that no caller is known to provide.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Assumption {
    pub kind: AssumptionKind,
    /// Completes "it was assumed that".
    pub text: Remark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AssumptionKind {
    InternalFunction,
    GuessedExtent,
    FieldValue,
    StubResult,
    InventedGlobal,
    SharedObject,
    PrivateField,
    UnsafeContract,
    RuledOutByCallers,
    /// A field has a value that the library, which sets it, may never give it.
    Invariant,
    /// A caller breaks an assertion, or passes null where none is expected.
    Precondition,
    /// The calls keep a contract that nobody has stated.
    GuessedContract,
    /// No program of public calls shows it under a stock sanitizer.
    Unreproduced,
}

/// A finding's grade. One that assumes nothing has the default.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Confidence {
    Low,
    Medium,
    #[default]
    High,
}

/// What became of a finding's reproducer under a stock sanitizer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confirmation {
    pub confirmed: bool,
    /// What the sanitizer reported, or why none did.
    pub text: String,
    /// Whether the sanitizer is missing or could not start, so that nothing was put to the test.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
}

/// One more way to a finding's root cause.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sighting {
    pub file: String,
    pub line: u32,
    pub entry: String,
    /// The id that it would have alone.
    pub id: String,
    pub seed: PathBuf,
}

impl Finding {
    /// What happened, and in which function.
    pub fn headline(&self) -> String {
        let what = if self.message.is_empty() {
            &self.kind
        } else {
            &self.message
        };
        format!("{what} in `{}`", self.place.function)
    }

    /// Whether it is placed where the memory was freed.
    pub fn is_at_free(&self) -> bool {
        self.freed.as_ref() == Some(&self.place)
    }

    /// Moves it to the place where the mistake is made, and keeps what fails as its detail.
    pub fn move_to(&mut self, cause: Place, message: &str) {
        let failing = std::mem::replace(&mut self.place, cause);
        let (what, function) = (&self.message, &failing.function);
        self.detail = format!("this leads to: {what} in `{function}` at {failing}");
        self.message = message.into();
    }

    /// Its id, and those of its other sightings.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.id).chain(self.also.iter().map(|other| &*other.id))
    }

    /// Reports list the most confident findings first, and then go by place.
    pub fn order(&self) -> (Reverse<Confidence>, String, u32, String) {
        let Place { file, line, .. } = &self.place;
        (
            Reverse(self.confidence),
            file.clone(),
            *line,
            self.id.clone(),
        )
    }

    /// The lowest is the best one to show, whatever the order of merging.
    pub(crate) fn rank(&self) -> impl Ord + '_ {
        let confidence = Reverse(self.confidence);
        // Without calls, the state is invented in C. In Rust it is built, and shorter than a sequence.
        let is_second = self.calls.is_empty() != self.place.file.ends_with(".rs");
        (
            confidence,
            is_second,
            self.stack.len(),
            self.place.line,
            &self.entry,
        )
    }

    /// Makes `other`, which has the same root cause, one of its sightings.
    pub fn absorb(&mut self, other: Self) {
        self.also.extend(other.also);
        self.also.push(Sighting {
            file: other.place.file,
            line: other.place.line,
            entry: other.entry,
            id: other.id,
            seed: other.seed,
        });
        (self.also).retain(|seen| (&seen.id, &seen.entry) != (&self.id, &self.entry));
        self.also.sort();
        self.also.dedup();
    }
}

impl std::str::FromStr for Confidence {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "low" => Ok(Self::Low),
            "medium" => Ok(Self::Medium),
            "high" => Ok(Self::High),
            _ => Err("the grades are high, medium and low".into()),
        }
    }
}
