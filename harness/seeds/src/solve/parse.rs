//! Reads the text of a `--where` expression.

use std::str::FromStr;

use itertools::iproduct;

use super::error::{ConstraintError, Result};
use super::expression::{Expression, Integer, Primitive, Syntax};
use crate::error::Error;

/// These bound the depth of the tree, and so that of all recursion over it.
const TOKEN_LIMIT: usize = 1000;
const DEPTH_LIMIT: usize = 64;

/// Longer ones first.
const PUNCTUATORS: &[&str] = &[
    "->", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&", "|", "^",
    "~", "!", "<", ">", "(", ")", "[", "]", ".", "?", ":",
];

/// From the loosest to the tightest.
const PRECEDENCE: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

#[derive(Clone, PartialEq)]
enum Token<'a> {
    Word(&'a str),
    Literal(Syntax),
    Punctuator(&'static str),
}

struct Parser<'a> {
    /// Each with the text from its start onwards.
    tokens: Vec<(Token<'a>, &'a str)>,
    next: usize,
    depth: usize,
}

impl FromStr for Expression {
    type Err = Error;

    fn from_str(text: &str) -> std::result::Result<Self, Error> {
        let mut parser = Parser {
            tokens: tokens(text)?,
            next: 0,
            depth: 0,
        };
        let syntax = parser.expression()?;
        match parser.peek() {
            None => Ok(Self(syntax)),
            Some(_) => Err(parser.expected("an operator").into()),
        }
    }
}

fn tokens(text: &str) -> Result<Vec<(Token<'_>, &str)>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let (token, length) = if first.is_ascii_digit() {
            let digits = &rest[..number_length(rest)];
            let number = number(digits).ok_or_else(|| ConstraintError::BadNumber(digits.into()))?;
            (Token::Literal(number), digits.len())
        } else if first.is_alphabetic() || first == '_' {
            let length = word_length(rest);
            (Token::Word(&rest[..length]), length)
        } else if first == '\'' {
            character(rest).ok_or_else(|| ConstraintError::BadCharacter(rest.into()))?
        } else if let Some(symbol) = PUNCTUATORS.iter().find(|symbol| rest.starts_with(**symbol)) {
            (Token::Punctuator(symbol), symbol.len())
        } else {
            return Err(Box::new(match first {
                '=' => ConstraintError::Assignment,
                '"' => ConstraintError::StringLiteral,
                _ => ConstraintError::Stray(first),
            }));
        };
        if tokens.len() == TOKEN_LIMIT {
            return Err(ConstraintError::TooLong(TOKEN_LIMIT).into());
        }
        tokens.push((token, rest));
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// A name may hold `::`, and `#` for the number of a call.
fn word_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_$#".contains(c));
        match rest.strip_prefix("::") {
            Some(after) => rest = after,
            None => return text.len() - rest.len(),
        }
    }
}

fn number_length(text: &str) -> usize {
    let bytes = text.as_bytes();
    let is_hex = text.starts_with("0x") || text.starts_with("0X");
    let continues = |&at: &usize| match bytes[at] {
        b'+' | b'-' => !is_hex && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    1 + (1..bytes.len()).take_while(continues).count()
}

/// A literal, of the first type that holds it, as in C.
fn number(text: &str) -> Option<Syntax> {
    let text = text.to_ascii_lowercase();
    if !text.starts_with("0x") && text.contains(['.', 'e']) {
        let real = Syntax::Real(text.trim_end_matches('f').parse().ok()?);
        if text.ends_with('f') {
            return Some(Syntax::Cast(Primitive::Float(32), 0, real.into()));
        }
        return Some(real);
    }
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0b", rest)) => (2, rest),
        _ if digits.starts_with('0') => (8, digits),
        _ => (10, digits),
    };
    let value = u128::from_str_radix(digits, radix).ok()?;
    let types = iproduct!([32, 64, 128], [true, false]).map(|(bits, s)| Integer::new(bits, s));
    let mut fitting =
        types.filter(|ty| 128 - value.leading_zeros() + u32::from(ty.signed) <= ty.bits);
    let allowed = |ty: &Integer| match ty {
        Integer { bits: 32, .. } if suffix.contains('l') => false,
        Integer { signed: true, .. } => !suffix.contains('u'),
        _ => suffix.contains('u') || radix != 10 || ty.bits > 32,
    };
    Some(Syntax::Integer(value, fitting.find(allowed)?))
}

fn character(text: &str) -> Option<(Token<'_>, usize)> {
    let end = if text.starts_with(r"'\''") {
        3
    } else {
        1 + text[1..].find('\'')?
    };
    let byte = match text.as_bytes()[1..end] {
        [b'\\', b'n'] => b'\n',
        [b'\\', b'r'] => b'\r',
        [b'\\', b't'] => b'\t',
        [b'\\', byte @ (b'\\' | b'\'' | b'"')] | [byte] => byte,
        [b'\\', b'x', ..] => u8::from_str_radix(&text[3..end], 16).ok()?,
        [b'\\', ..] => u8::from_str_radix(&text[2..end], 8).ok()?,
        _ => return None,
    };
    let value = Syntax::Integer(byte as i8 as u128, Integer::INT);
    Some((Token::Literal(value), end + 1))
}

/// The type that some words of a cast name.
fn primitive(words: &[&str]) -> Option<Primitive> {
    let mut ty = Integer::INT;
    for &word in words {
        match word {
            "void" => return Some(Primitive::Void),
            "float" => return Some(Primitive::Float(32)),
            "double" => return Some(Primitive::Float(64)),
            "const" | "int" | "signed" => {}
            "unsigned" => ty.signed = false,
            "char" => ty.bits = 8,
            "short" => ty.bits = 16,
            "long" => ty.bits = 64,
            "size_t" | "uintptr_t" => ty = Integer::ADDRESS,
            "ssize_t" | "intptr_t" | "ptrdiff_t" => ty = Integer::LONG,
            _ => {
                let signed = word.trim_start_matches('u');
                let bits = signed.strip_prefix("int")?.strip_suffix("_t")?;
                let bits = bits.parse().ok().filter(|n| [8, 16, 32, 64].contains(n))?;
                ty = Integer::new(bits, !word.starts_with('u'));
            }
        }
    }
    (!words.is_empty()).then_some(Primitive::Integer(ty))
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<&Token<'a>> {
        self.tokens.get(self.next).map(|(token, _)| token)
    }

    fn take(&mut self, symbols: &[&'static str]) -> Option<&'static str> {
        let is_next = |&&symbol: &&_| self.peek() == Some(&Token::Punctuator(symbol));
        let found = symbols.iter().find(is_next)?;
        self.next += 1;
        Some(found)
    }

    fn expected(&self, what: &str) -> Box<ConstraintError> {
        let what = what.to_owned();
        Box::new(match self.tokens.get(self.next) {
            Some((_, rest)) => ConstraintError::Expected {
                what,
                rest: rest.to_string(),
            },
            None => ConstraintError::ExpectedAtEnd(what),
        })
    }

    fn require(&mut self, symbol: &'static str) -> Result<()> {
        let found = self.take(&[symbol]).map(drop);
        found.ok_or_else(|| self.expected(&format!("`{symbol}`")))
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Result<Syntax>) -> Result<Syntax> {
        if self.depth == DEPTH_LIMIT {
            return Err(ConstraintError::TooDeep(DEPTH_LIMIT).into());
        }
        self.depth += 1;
        let syntax = rule(self);
        self.depth -= 1;
        syntax
    }

    fn expression(&mut self) -> Result<Syntax> {
        let condition = self.binary(0)?;
        if self.take(&["?"]).is_none() {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.require(":")?;
        let otherwise = self.nested(Self::expression)?;
        Ok(Syntax::Conditional([condition, then, otherwise].into()))
    }

    /// Operands joined by operators of this level or a tighter one.
    fn binary(&mut self, lowest: usize) -> Result<Syntax> {
        let mut left = self.unary()?;
        while let Some((level, symbol)) = (lowest..PRECEDENCE.len())
            .find_map(|level| Some((level, self.take(PRECEDENCE[level])?)))
        {
            left = Syntax::Binary(symbol, left.into(), self.binary(level + 1)?.into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Syntax> {
        if let Some(symbol) = self.take(&["-", "~", "!", "*", "&", "+"]) {
            let operand = self.nested(Self::unary)?;
            return Ok(match symbol.chars().next() {
                Some('+') | None => operand,
                Some(symbol) => Syntax::Unary(symbol, operand.into()),
            });
        }
        let start = self.next;
        if let Some((ty, pointers)) = self.cast() {
            return Ok(Syntax::Cast(ty, pointers, self.nested(Self::unary)?.into()));
        }
        self.next = start;
        let mut syntax = self.primary()?;
        while let Some(symbol) = self.take(&[".", "->", "["]) {
            if symbol == "[" {
                syntax = Syntax::Index(syntax.into(), self.nested(Self::expression)?.into());
                self.require("]")?;
                continue;
            }
            let name = self.word().ok_or_else(|| self.expected("a field"))?;
            if symbol == "->" {
                syntax = Syntax::Unary('*', syntax.into());
            }
            syntax = Syntax::Member(syntax.into(), name.to_owned());
        }
        Ok(syntax)
    }

    fn word(&mut self) -> Option<&'a str> {
        let &Token::Word(word) = self.peek()? else {
            return None;
        };
        self.next += 1;
        Some(word)
    }

    fn cast(&mut self) -> Option<(Primitive, usize)> {
        self.take(&["("])?;
        let words: Vec<&str> = std::iter::from_fn(|| self.word()).collect();
        let pointers = std::iter::from_fn(|| self.take(&["*"])).count();
        self.take(&[")"])?;
        Some((primitive(&words)?, pointers))
    }

    fn primary(&mut self) -> Result<Syntax> {
        if self.take(&["("]).is_some() {
            let syntax = self.nested(Self::expression)?;
            return self.require(")").map(|()| syntax);
        }
        if let Some(Token::Literal(syntax)) = self.peek().cloned() {
            self.next += 1;
            return Ok(syntax);
        }
        let name = self
            .word()
            .ok_or_else(|| self.expected("a name or a number"))?;
        if matches!(name, "struct" | "union" | "enum") {
            return Err(ConstraintError::CastToRecord.into());
        }
        if self.take(&["("]).is_none() {
            return Ok(Syntax::Name(name.to_owned()));
        }
        let mut number = None;
        if let Some(&Token::Literal(Syntax::Integer(value, _))) = self.peek() {
            number = Some(value.try_into().unwrap_or(usize::MAX));
            self.next += 1;
        }
        self.require(")")?;
        Ok(Syntax::Call(name.to_owned(), number))
    }
}
