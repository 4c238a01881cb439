//! The types of function that a caller passes, and what a library expects of each.

use serde::{Deserialize, Serialize};
use ucsan_model::naming;

use super::api::{Element, Shape, Type};
use super::contracts::is_length;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Callback {
    pub parameters: Vec<(String, Type)>,
    pub result: Type,
}

/// How a callback can give the library its input. The numbers are indices of its parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feed {
    /// It fills the room whose size is the next parameter, and returns how much it gave.
    Fills(usize),
    /// As `fread` does, with the size of an item and their number next.
    FillsItems(usize),
    /// It leaves the count in the parameter after the size, and returns whether it worked.
    FillsAndCounts(usize),
    /// It leaves the address of bytes of its own there, and returns their number.
    Lends(usize),
}

impl Callback {
    /// The pairs of parameters that are bytes which the library lends, and their length.
    pub fn lent(&self) -> impl Iterator<Item = usize> {
        let pairs = self.parameters.windows(2).enumerate();
        pairs.filter_map(|(index, pair)| {
            let data = pair[0].1.data()?;
            let is_length = pair[1].1.integer().is_some() && is_length(&pair[1].0, &pair[1].1);
            (data.is_const && data.element.size() == 1 && is_length).then_some(index)
        })
    }

    /// Whether the library expects it to fill something in, which only those with a [`Feed`] do.
    pub fn has_outputs(&self) -> bool {
        let has_length = self.parameters.iter().any(|(_, ty)| ty.integer().is_some());
        self.parameters.iter().any(|(_, ty)| match &ty.shape {
            // With no size for it, a `char *` is text that is lent.
            Shape::Data(data) if data.element == Element::Char && !has_length => false,
            Shape::Data(data) => !data.is_const && data.element != Element::Void,
            shape => matches!(shape, Shape::PointerToPointer { .. }),
        })
    }

    /// How it would give input, if its type allows that. One that takes output can have the same type.
    pub fn feed(&self) -> Option<Feed> {
        let all = &self.parameters;
        let is_integer = |at: usize| all.get(at).is_some_and(|(_, ty)| ty.integer().is_some());
        let is_room = |&at: &usize| {
            let (name, ty) = &all[at];
            let is_context = |element| {
                element == Element::Void && at == 0 && !name.is_empty() && !naming::is_array(name)
            };
            is_integer(at + 1)
                && ty.data().is_some_and(|data| {
                    !data.is_const && data.element.size() == 1 && !is_context(data.element)
                })
        };
        let is_cell = |at: usize| {
            let data = all.get(at).and_then(|(_, ty)| ty.data());
            data.is_some_and(|data| {
                !data.is_const && !data.is_reference && data.element.size() >= 4
            })
        };
        let lends = |(_, ty): &(String, Type)| match &ty.shape {
            Shape::PointerToPointer { pointee, .. } => pointee.ends_with("char *"),
            _ => false,
        };
        let returns_integer = self.result.integer().is_some();
        // Any further number is an offset or a mode, which ours would not heed.
        let numbers = (0..all.len()).filter(|&at| is_integer(at)).count();
        match ((0..all.len()).rfind(is_room), numbers) {
            (Some(at), 1) if is_cell(at + 2) => Some(Feed::FillsAndCounts(at)),
            (Some(at), 1) => Some(Feed::Fills(at)),
            (Some(at), 2) if is_integer(at + 2) && returns_integer => Some(Feed::FillsItems(at)),
            (None, 0) if returns_integer => all.iter().position(lends).map(Feed::Lends),
            _ => None,
        }
    }
}
