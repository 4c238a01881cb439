//! The functions that programs pass as callbacks.

use std::fmt::Write;

use itertools::Itertools;

use super::declare;
use crate::c::api::{Api, Callback, Feed, Shape, Type};

/// What a callback of ours does.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::c) enum Conduct {
    /// It reads what it is lent, and returns this.
    Returns(i8),
    /// It gives the program's data. If it does not return the count, it returns this.
    Feeds(i8),
}

/// The names of the functions that a callback relies on.
pub(super) struct Helpers {
    /// Reads some bytes.
    pub reader: &'static str,
    /// Gives the next bytes of the data.
    pub feeder: &'static str,
}

impl Conduct {
    /// The driver's table has these for each type of callback.
    pub const ALL: [Self; 5] = [
        Self::Returns(-1),
        Self::Returns(0),
        Self::Returns(1),
        Self::Feeds(0),
        Self::Feeds(1),
    ];

    /// It reports success as the library's own functions do.
    pub fn feeding(api: &Api) -> Self {
        Self::Feeds(api.fails_by_zero().into())
    }

    /// In the driver's table, for the type with this index.
    pub fn index(self, callback: usize) -> u16 {
        let own = Self::ALL.iter().position(|&one| one == self);
        (callback * Self::ALL.len() + own.unwrap_or(0)) as u16
    }

    pub fn at(index: u16) -> Self {
        Self::ALL[usize::from(index) % Self::ALL.len()]
    }
}

/// The definition of a function with this name, in one line.
pub(super) fn define(
    callback: &Callback,
    name: &str,
    conduct: Conduct,
    helpers: &Helpers,
) -> String {
    let parameters = callback.parameters.iter().enumerate();
    let mut list = parameters
        .map(|(index, (_, ty))| declare(&ty.spelling, &format!("a{index}")))
        .join(", ");
    if list.is_empty() {
        list = "void".into();
    }
    let Type { spelling, shape } = &callback.result;
    let (mut body, result) = match (conduct, callback.feed()) {
        (Conduct::Feeds(success), Some(feed)) => {
            feeding(feed, *shape == Shape::Void, success, helpers.feeder)
        }
        (Conduct::Returns(result) | Conduct::Feeds(result), _) => {
            (reading(callback, helpers.reader), result.to_string())
        }
    };
    if *shape != Shape::Void {
        _ = write!(body, " return ({spelling})({result});");
    }
    format!("static {}({list}) {{{body} }}\n", declare(spelling, name))
}

fn reading(callback: &Callback, reader: &str) -> String {
    // A signed length may be negative, to say that the text ends with a zero.
    let mut reads = callback.lent().map(|at| {
        let length = at + 1;
        format!(" if (a{length} > 0) {reader}((const char *)a{at}, a{length});")
    });
    reads.join("")
}

/// The statements, and the result.
fn feeding(feed: Feed, is_void: bool, success: i8, feeder: &str) -> (String, String) {
    let size = |at: usize| format!("(a{at} > 0 ? (size_t)a{at} : 0)");
    let fill = |at: usize| format!("{feeder}(a{at}, {}, NULL)", size(at + 1));
    match feed {
        // With no way to say how much there was, it has to fill all the room.
        Feed::Fills(at) if is_void => {
            let zeros = format!("memset(a{at}, 0, {})", size(at + 1));
            (format!(" {zeros}; {};", fill(at)), String::new())
        }
        Feed::Fills(at) => (String::new(), fill(at)),
        Feed::FillsItems(at) => {
            let (item, count) = (size(at + 1), size(at + 2));
            let bytes = format!("{feeder}(a{at}, {item} * {count}, NULL)");
            (String::new(), format!("{item} ? {bytes} / {item} : 0"))
        }
        Feed::FillsAndCounts(at) => (
            format!(" *a{} = {};", at + 2, fill(at)),
            success.to_string(),
        ),
        Feed::Lends(at) => {
            let all = format!("{feeder}(NULL, (size_t)-1, (const void **)a{at})");
            (String::new(), all)
        }
    }
}
