//! Expressions for the results of a stand-in's methods.
//!
//! Nobody knows beforehand how often a method is called, so these make their values of numbers that
//! `answer()` gives. The same text then serves in the driver and in a reproducer. Zeros make the
//! plainest value: none, empty or a success.

use itertools::Itertools;

use super::stand_ins;
use super::values::owned;
use crate::rust::api::{Api, Kind, Ty};

/// It has every type, as a method that panics may.
const NOTHING: &str = "give_up()";
const DEPTH: usize = 5;

pub(super) fn any(api: &Api, ty: &Ty) -> String {
    within(api, ty, DEPTH).unwrap_or_else(|| NOTHING.into())
}

/// The first of `options` is for zero.
fn one_of(options: impl IntoIterator<Item = Option<String>>) -> Option<String> {
    let mut options = options.into_iter().flatten().collect_vec();
    let last = options.pop()?;
    if options.is_empty() {
        return Some(last);
    }
    let arms = (options.iter().enumerate()).map(|(index, own)| format!("{index} => {own}, "));
    Some(format!(
        "match answer() {{ {}_ => {last} }}",
        arms.format("")
    ))
}

fn within(api: &Api, ty: &Ty, depth: usize) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    let inner = |ty: &Ty| within(api, ty, depth);
    let wrapped =
        |name: &str, index: usize| Some(format!("{name}({})", inner(ty.args.get(index)?)?));
    let text = |text: &str| Some(text.to_owned());
    match (&ty.kind, &ty.args[..]) {
        _ if ty.is_plain("bool") => text("answer() != 0"),
        _ if ty.is_plain("char") => text("char::from_u32(answer() as u32).unwrap_or_default()"),
        (Kind::Plain(name), _) => ty.number().map(|_| format!("answer() as {name}")),
        (Kind::Tuple, members) => {
            let members: Option<Vec<_>> = members.iter().map(|ty| Some(inner(ty)? + ",")).collect();
            Some(format!("({})", members?.join(" ")))
        }
        (Kind::Array, [element, _]) => {
            Some(format!("std::array::from_fn(|_| {})", inner(element)?))
        }
        (Kind::Reference { .. }, [target]) => Some(match owned(api, target) {
            Some(holder) if !matches!(target.kind, Kind::Dyn(_)) => {
                format!("&mut **leak::<{}>({})", api.spell(&holder), inner(&holder)?)
            }
            holder => format!("leak({})", inner(holder.as_ref().unwrap_or(target))?),
        }),
        (Kind::StandIn(_), _) => Some(stand_ins::template(api, ty).replace('$', "0")),
        (Kind::Own(id), _) => {
            let (definition, path) = (api.types.get(id)?, api.paths.get(id)?.public.as_ref()?);
            let bindings = definition.bindings_in(ty);
            one_of(
                definition
                    .variants
                    .iter()
                    .filter(|own| own.public)
                    .map(|variant| {
                        let field = |(name, ty): &(String, Ty)| {
                            Some(format!("{name}: {}", inner(&ty.replaced(&bindings))?))
                        };
                        let fields: Option<Vec<_>> = variant.fields.iter().map(field).collect();
                        let name = variant.name.iter().map(|name| format!("::{name}")).join("");
                        Some(format!("{path}{name} {{ {} }}", fields?.join(", ")))
                    })
                    .take(4),
            )
        }
        (Kind::Library { path, .. }, args) => match (path.trim_start_matches("std::"), args) {
            ("Owner", []) => text("owner(answer() as u8)"),
            ("Owner", _) => text("padded(answer() as u8)"),
            ("Empty", _) => text("empty()"),
            ("String", _) => text("\"a\".repeat(answer() as u8 as usize)"),
            ("Vec", [element]) if element.number().is_some() => Some(format!(
                "vec![{}; answer() as u8 as usize]",
                inner(element)?
            )),
            ("Vec", [element]) => match inner(element) {
                Some(item) => Some(format!("(0..answer() & 7).map(|_| {item}).collect()")),
                None => text("Vec::new()"),
            },
            ("Box", [target]) if owned(api, target).is_none() => wrapped("Box::new", 0),
            ("Option", _) => one_of([text("None"), wrapped("Some", 0)]),
            ("result::Result", _) => one_of([wrapped("Ok", 0), wrapped("Err", 1)]),
            ("io::Result", _) => one_of([
                wrapped("Ok", 0),
                text("Err(std::io::ErrorKind::Other.into())"),
            ]),
            ("fmt::Result", _) => one_of([text("Ok(())"), text("Err(std::fmt::Error)")]),
            ("task::Poll", _) => one_of([
                wrapped("std::task::Poll::Ready", 0),
                text("std::task::Poll::Pending"),
            ]),
            ("cmp::Ordering", _) => text("i8::cmp(&(answer() as i8), &0)"),
            ("ops::Range", [end]) => inner(end).map(|end| format!("({end})..({end})")),
            ("ops::Bound", _) => one_of([
                text("std::ops::Bound::Unbounded"),
                wrapped("std::ops::Bound::Included", 0),
                wrapped("std::ops::Bound::Excluded", 0),
            ]),
            _ => None,
        },
        _ => None,
    }
}
