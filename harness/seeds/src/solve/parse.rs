//! Reads the text of a `--where` expression.

use super::expression::{Integer, Node, Primitive};

/// These bound the depth of the tree, and so that of all recursion over it.
const TOKEN_LIMIT: usize = 1000;
const DEPTH_LIMIT: usize = 64;

/// Longer ones first.
const SYMBOLS: &[&str] = &[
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
    Literal(Node),
    Symbol(&'static str),
}

struct Parser<'a> {
    /// Each with the text from its start onwards.
    tokens: Vec<(Token<'a>, &'a str)>,
    next: usize,
    depth: usize,
}

pub(super) fn parse(text: &str) -> Result<Node, String> {
    let mut parser = Parser {
        tokens: tokens(text)?,
        next: 0,
        depth: 0,
    };
    let node = parser.expression()?;
    match parser.peek() {
        None => Ok(node),
        Some(_) => Err(parser.expected("an operator")),
    }
}

fn excerpt(rest: &str) -> String {
    rest.chars().take(20).collect()
}

fn tokens(text: &str) -> Result<Vec<(Token<'_>, &str)>, String> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let (token, length) = if first.is_ascii_digit() {
            let length = number_length(rest);
            let wrong = || format!("`{}` is not a number that fits", excerpt(&rest[..length]));
            (
                Token::Literal(number(&rest[..length]).ok_or_else(wrong)?),
                length,
            )
        } else if first.is_alphabetic() || first == '_' {
            let length = word_length(rest);
            (Token::Word(&rest[..length]), length)
        } else if first == '\'' {
            character(rest).ok_or_else(|| format!("`{}` is not a character", excerpt(rest)))?
        } else if let Some(symbol) = SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)) {
            (Token::Symbol(symbol), symbol.len())
        } else {
            return Err(match first {
                '=' => "`=` assigns; compare with `==`".into(),
                '"' => "strings cannot be compared; compare characters, as in s[0] == 'a'".into(),
                _ => format!("`{}` is not part of a C expression", first.escape_debug()),
            });
        };
        if tokens.len() == TOKEN_LIMIT {
            return Err(format!(
                "the expression has more than the limit of {TOKEN_LIMIT} tokens; split it"
            ));
        }
        tokens.push((token, rest));
        rest = rest[length..].trim_start();
    }
    Ok(tokens)
}

/// A name may hold `::`, and `#` for the number of a call.
fn word_length(text: &str) -> usize {
    let end = |text: &str| text.find(|c: char| !c.is_alphanumeric() && !"_$#".contains(c));
    let mut length = 0;
    loop {
        length += end(&text[length..]).unwrap_or(text.len() - length);
        match text[length..].starts_with("::") {
            true => length += 2,
            false => return length,
        }
    }
}

fn number_length(text: &str) -> usize {
    let (bytes, is_hex) = (
        text.as_bytes(),
        text.starts_with("0x") || text.starts_with("0X"),
    );
    let continues = |&at: &usize| match bytes[at] {
        b'+' | b'-' => !is_hex && bytes[at - 1].eq_ignore_ascii_case(&b'e'),
        byte => byte.is_ascii_alphanumeric() || byte == b'.',
    };
    1 + (1..bytes.len()).take_while(continues).count()
}

/// A literal, of the first type that holds it, as in C.
fn number(text: &str) -> Option<Node> {
    let text = text.to_ascii_lowercase();
    if !text.starts_with("0x") && text.contains(['.', 'e']) {
        let real = Node::Real(text.trim_end_matches('f').parse().ok()?);
        let single = text.ends_with('f');
        return Some(if single {
            Node::Cast(Primitive::Float(32), 0, real.into())
        } else {
            real
        });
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
    let types = [32, 64, 128]
        .into_iter()
        .flat_map(|bits| [true, false].map(|s| Integer::new(bits, s)));
    let mut fitting =
        types.filter(|ty| 128 - value.leading_zeros() + u32::from(ty.signed) <= ty.bits);
    let allowed = |ty: &Integer| match ty.signed {
        _ if ty.bits == 32 && suffix.contains('l') => false,
        true => !suffix.contains('u'),
        false => suffix.contains('u') || radix != 10 || ty.bits > 32,
    };
    Some(Node::Integer(value, fitting.find(allowed)?))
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
    Some((
        Token::Literal(Node::Integer(byte as i8 as u128, Integer::INT)),
        end + 1,
    ))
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
                let bits = word
                    .trim_start_matches('u')
                    .strip_prefix("int")?
                    .strip_suffix("_t")?;
                let bits = bits
                    .parse()
                    .ok()
                    .filter(|bits| [8, 16, 32, 64].contains(bits))?;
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
        let found = symbols
            .iter()
            .find(|&&s| self.peek() == Some(&Token::Symbol(s)))?;
        self.next += 1;
        Some(found)
    }

    fn expected(&self, what: &str) -> String {
        match self.tokens.get(self.next) {
            Some((_, rest)) => format!("expected {what} at `{}`", excerpt(rest)),
            None => format!("expected {what} at the end"),
        }
    }

    fn require(&mut self, symbol: &'static str) -> Result<(), String> {
        let found = self.take(&[symbol]).map(drop);
        found.ok_or_else(|| self.expected(&format!("`{symbol}`")))
    }

    fn nested(&mut self, rule: fn(&mut Self) -> Result<Node, String>) -> Result<Node, String> {
        if self.depth == DEPTH_LIMIT {
            return Err(format!(
                "the expression nests deeper than the limit of {DEPTH_LIMIT}"
            ));
        }
        self.depth += 1;
        let node = rule(self);
        self.depth -= 1;
        node
    }

    fn expression(&mut self) -> Result<Node, String> {
        let condition = self.binary(0)?;
        if self.take(&["?"]).is_none() {
            return Ok(condition);
        }
        let then = self.nested(Self::expression)?;
        self.require(":")?;
        Ok(Node::Conditional(
            [condition, then, self.nested(Self::expression)?].into(),
        ))
    }

    /// Operands joined by operators of this level or a tighter one.
    fn binary(&mut self, lowest: usize) -> Result<Node, String> {
        let mut left = self.unary()?;
        while let Some((level, symbol)) = (lowest..PRECEDENCE.len())
            .find_map(|level| Some((level, self.take(PRECEDENCE[level])?)))
        {
            left = Node::Binary(symbol, left.into(), self.binary(level + 1)?.into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Node, String> {
        if let Some(symbol) = self.take(&["-", "~", "!", "*", "&", "+"]) {
            let operand = self.nested(Self::unary)?;
            return Ok(match symbol.chars().next() {
                Some('+') | None => operand,
                Some(symbol) => Node::Unary(symbol, operand.into()),
            });
        }
        let start = self.next;
        if let Some((ty, pointers)) = self.cast() {
            return Ok(Node::Cast(ty, pointers, self.nested(Self::unary)?.into()));
        }
        self.next = start;
        let mut node = self.primary()?;
        while let Some(symbol) = self.take(&[".", "->", "["]) {
            if symbol == "[" {
                node = Node::Index(node.into(), self.nested(Self::expression)?.into());
                self.require("]")?;
                continue;
            }
            let name = self.word().ok_or_else(|| self.expected("a field"))?;
            let record = if symbol == "." {
                node
            } else {
                Node::Unary('*', node.into())
            };
            node = Node::Member(record.into(), name.to_owned());
        }
        Ok(node)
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

    fn primary(&mut self) -> Result<Node, String> {
        if self.take(&["("]).is_some() {
            let node = self.nested(Self::expression)?;
            return self.require(")").map(|()| node);
        }
        if let Some(Token::Literal(node)) = self.peek().cloned() {
            self.next += 1;
            return Ok(node);
        }
        let name = self
            .word()
            .ok_or_else(|| self.expected("a name or a number"))?;
        if matches!(name, "struct" | "union" | "enum") {
            return Err(
                "a cast can name only numbers and pointers to them, as in `*(int *)p`".into(),
            );
        }
        if self.take(&["("]).is_none() {
            return Ok(Node::Name(name.to_owned()));
        }
        let number = match self.peek() {
            Some(&Token::Literal(Node::Integer(number, _))) => {
                Some(number.try_into().unwrap_or(usize::MAX))
            }
            _ => None,
        };
        self.next += usize::from(number.is_some());
        self.require(")")?;
        Ok(Node::Call(name.to_owned(), number))
    }
}
