//! The macros of headers: numbers, and those that stand for a call.

use clang::{Entity, EntityKind, TranslationUnit};
use itertools::Itertools;
use ucsan_model::naming;

use crate::c::api::{Api, Function, Kind};

pub(super) fn gather(unit: &TranslationUnit<'_>, api: &mut Api) {
    let mut constants = Vec::new();
    for entity in unit.get_entity().get_children() {
        let has_file =
            (entity.get_location()).is_some_and(|at| at.get_file_location().file.is_some());
        if !has_file || entity.is_in_system_header() {
            continue;
        }
        match entity.get_kind() {
            EntityKind::EnumDecl => {
                let members = entity.get_children().into_iter();
                let named =
                    |one: Entity<'_>| one.get_name().zip(Some(one.get_enum_constant_value()?.0));
                constants.extend(members.filter_map(named));
            }
            EntityKind::MacroDefinition if entity.is_function_like_macro() => {
                _ = replace_callee(&words(entity), api);
            }
            EntityKind::MacroDefinition => {
                constants.extend(entity.get_name().zip(number(&words(entity))))
            }
            _ => {}
        }
    }
    api.constants = constants
        .iter()
        .map(|&(_, value)| value)
        .sorted()
        .dedup()
        .collect();
    constants.retain(|(name, value)| value.count_ones() == 1 && is_waiver(name));
    api.waivers = constants;
}

fn is_waiver(name: &str) -> bool {
    const CHECKS: &[&str] = &["check", "checks", "validate", "validation", "verify"];
    let is_denied = naming::has_word(name, &["no", "not", "skip", "without", "dont", "disable"]);
    is_denied && naming::has_word(name, CHECKS)
        || naming::has_word(name, &["unchecked", "nocheck", "trusted"])
}

fn words(definition: Entity<'_>) -> Vec<String> {
    let tokens = definition.get_range().map(|range| range.tokenize());
    let tokens = tokens.into_iter().flatten();
    let code = tokens.filter(|token| token.get_kind() != clang::token::TokenKind::Comment);
    // A token that starts a continued line has the backslash in its spelling.
    code.map(|token| {
        token
            .get_spelling()
            .trim_start_matches(['\\', '\r', '\n'])
            .to_owned()
    })
    .collect()
}

/// The value of a macro that is a literal, a negative one, or a shift.
fn number(words: &[String]) -> Option<i64> {
    let literal = |word: &str| {
        let digits = word.trim_end_matches(['u', 'U', 'l', 'L']).to_lowercase();
        match digits.strip_prefix("0x") {
            Some(hexadecimal) => i64::from_str_radix(hexadecimal, 16).ok(),
            None => digits.parse().ok(),
        }
    };
    let body = words.iter().skip(1).map(String::as_str);
    match body
        .filter(|word| !matches!(*word, "(" | ")"))
        .collect::<Vec<_>>()[..]
    {
        [value] => literal(value),
        ["-", value] => Some(-literal(value)?),
        [value, "<<", by] => literal(value)?.checked_shl(literal(by)?.try_into().ok()?),
        _ => None,
    }
}

/// The items of a list that starts after its opening parenthesis, and what follows the list.
fn split_list(words: &[String]) -> Option<(Vec<&[String]>, &[String])> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, word) in words.iter().enumerate() {
        match (&**word, depth) {
            (")" | ",", 0) => {
                items.extend((at > start).then(|| &words[start..at]));
                start = at + 1;
                if word == ")" {
                    return Some((items, &words[start..]));
                }
            }
            ("(", _) => depth += 1,
            (")", _) => depth -= 1,
            _ => {}
        }
    }
    None
}

/// A macro that passes its parameters to a function, and constants such as a version with them, is
/// how that function is meant to be called. It takes the function's place if the name of that says
/// so, and else stands beside it.
fn replace_callee(words: &[String], api: &mut Api) -> Option<()> {
    let (name, rest) = words.split_first()?;
    let (parameters, body) = split_list(rest.get(1..)?)?;
    let body = &body[body.iter().take_while(|word| *word == "(").count()..];
    let [callee, open, rest @ ..] = body else {
        return None;
    };
    let (arguments, end) = split_list(rest).filter(|_| open == "(")?;
    let is_callee = |own: &Function| own.name == *callee && own.kind == Kind::Plain;
    let index = api.functions.iter().position(is_callee)?;
    let function = &api.functions[index];
    let is_one_call =
        end.iter().all(|word| word == ")") && arguments.len() == function.parameters.len();
    if !is_one_call || parameters.len() >= arguments.len() || callee == name {
        return None;
    }
    let passed = parameters.iter().map(|parameter| {
        let is_it = |argument: &&[String]| {
            let bare = argument
                .iter()
                .filter(|word| !matches!(word.as_str(), "(" | ")"));
            bare.eq(parameter.iter())
        };
        Some(function.parameters[arguments.iter().position(is_it)?].clone())
    });
    let wrapper = Function {
        name: name.clone(),
        parameters: passed.collect::<Option<_>>()?,
        ..function.clone()
    };
    if callee.starts_with('_') || callee.ends_with('_') || callee.ends_with("_internal") {
        api.functions[index] = wrapper;
    } else {
        api.functions.push(wrapper);
    }
    Some(())
}
