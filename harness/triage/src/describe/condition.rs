//! Writes a condition of the path as a C expression over the input, where that is short.

use ucsan_model::Shape;
use ucsan_runtime::abi::{Op, mask, signed};
use ucsan_seeds::view::{Form, Leaf, Path, View, scalar};
use ucsan_solver::{Formula, Term};

const DEPTH_LIMIT: u32 = 6;
const LENGTH_LIMIT: usize = 56;

struct Writer<'a> {
    view: &'a View<'a>,
    terms: &'a [Term],
}

pub(super) fn condition(view: &View<'_>, formula: &Formula, index: usize) -> Option<String> {
    let terms = &formula.terms;
    let writer = Writer { view, terms };
    let text = writer.truth(writer.term(*formula.roots.get(index)?)?, true, DEPTH_LIMIT)?;
    (text.len() <= LENGTH_LIMIT).then_some(text)
}

impl<'a> Writer<'a> {
    fn term(&self, index: u32) -> Option<&'a Term> {
        self.terms.get(index as usize)
    }

    fn operand(&self, term: &Term, index: usize) -> Option<&'a Term> {
        self.term(*term.operands.get(index)?)
    }

    fn pair(&self, term: &Term) -> Option<(&'a Term, &'a Term)> {
        self.operand(term, 0).zip(self.operand(term, 1))
    }

    /// That a one-bit term is `wanted`.
    fn truth(&self, term: &Term, wanted: bool, depth: u32) -> Option<String> {
        let depth = depth.checked_sub(1)?;
        match (term.op, self.pair(term)) {
            (Op::Xor, Some((a, b) | (b, a))) if b.op == Op::Const => {
                self.truth(a, wanted == (b.value == Some(0)), depth + 1)
            }
            (Op::And | Op::Or, Some((a, b))) => {
                let (a, b) = (self.truth(a, wanted, depth)?, self.truth(b, wanted, depth)?);
                if (term.op == Op::And) != wanted {
                    return Some(format!("{a} || {b}"));
                }
                Some(format!("{} && {}", conjunct(a), conjunct(b)))
            }
            (Op::Eq | Op::Ne | Op::Ult | Op::Ule | Op::Slt | Op::Sle, Some((a, b))) => {
                self.comparison(term.op, (a, b), wanted, depth)
            }
            (Op::FEq | Op::FLt | Op::FLe, Some((a, b))) => {
                let real = |term: &Term| match (term.op, term.width) {
                    (Op::Const, 32) => Some(format!("{:?}", f32::from_bits(term.value? as u32))),
                    (Op::Const, _) => Some(format!("{:?}", f64::from_bits(term.value? as u64))),
                    _ => self.input(term),
                };
                let (a, b) = (real(a)?, real(b)?);
                Some(match (term.op, wanted) {
                    (Op::FEq, _) => format!("{a} {} {b}", if wanted { "==" } else { "!=" }),
                    (op, true) => format!("{a} {} {b}", if op == Op::FLt { "<" } else { "<=" }),
                    (op, false) => format!("!({a} {} {b})", if op == Op::FLt { "<" } else { "<=" }),
                })
            }
            (Op::Extract, _) => {
                let whole = self.number(self.operand(term, 0)?, depth)?;
                let bit = 1u128.checked_shl(term.value?.try_into().ok()?)?;
                let relation = if wanted { "!=" } else { "==" };
                Some(format!("({whole} & {bit:#x}) {relation} 0"))
            }
            _ => None,
        }
    }

    fn comparison(&self, op: Op, pair: (&Term, &Term), wanted: bool, depth: u32) -> Option<String> {
        // As it stands, negated, with its operands exchanged, and both.
        let spellings = match op {
            Op::Eq => ["==", "!=", "==", "!="],
            Op::Ne => ["!=", "==", "!=", "=="],
            Op::Ult | Op::Slt => ["<", ">=", ">", "<="],
            _ => ["<=", ">", ">=", "<"],
        };
        let exchange = pair.0.op == Op::Const;
        let (a, b) = if exchange { (pair.1, pair.0) } else { pair };
        let spelling = spellings[2 * usize::from(exchange) + usize::from(!wanted)];
        // Two pointers into one object compare as their offsets do.
        if let (Op::Add, Some((x, y))) = (a.op, self.pair(a))
            && let (x, start) = if x.op == Op::Const { (y, x) } else { (x, y) }
            && let Some(((one, 0), (other, offset))) = self.address(start).zip(self.address(b))
            && one == other
        {
            return Some(format!("{} {spelling} {offset}", self.side(x, depth)?));
        }
        let is_order = !matches!(op, Op::Eq | Op::Ne);
        let is_signed = matches!(op, Op::Slt | Op::Sle);
        let side = |term: &Term| {
            let cast = match self.is_signed(term) {
                Some(true) if is_order && !is_signed => "(unsigned)",
                Some(false) if is_signed && term.op == Op::Input => "(signed)",
                _ => return self.side(term, depth),
            };
            Some(format!("{cast}{}", self.number(term, depth)?))
        };
        let right = match (b.op, self.leaf(a)) {
            (Op::Const, Some((_, leaf))) if leaf.form == Form::Pointer && b.value == Some(0) => {
                "NULL".into()
            }
            (Op::Const, Some((_, leaf))) if !is_order && leaf.form == Form::Scalar => {
                let ty = leaf.ty.as_ref().filter(|_| leaf.bits.is_none());
                scalar(b.value?, b.width, ty)
            }
            (Op::Const, _) if is_signed => signed(b.value?, b.width).to_string(),
            _ => side(b)?,
        };
        Some(format!("{} {spelling} {right}", side(a)?))
    }

    /// The input object that a constant points into, and the offset there.
    fn address(&self, term: &Term) -> Option<(usize, i64)> {
        let is_address = term.op == Op::Const && term.width == 64;
        self.view.near(is_address.then_some(term.value?)? as u64)
    }

    /// As the operand of a comparison, which binds less tightly than arithmetic.
    fn side(&self, term: &Term, depth: u32) -> Option<String> {
        let text = self.number(term, depth)?;
        Some(match term.op {
            Op::Add | Op::Sub | Op::Mul | Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                text[1..text.len() - 1].into()
            }
            _ => text,
        })
    }

    /// The part of the input in which an `Input` term starts.
    fn leaf(&self, term: &Term) -> Option<(i64, &'a Leaf)> {
        let first = term.first?;
        let object = self.view.holder(first)?;
        let leaf = self.view.leaf_at(object, first.offset.into())?;
        Some((i64::from(first.offset) - leaf.offset, leaf))
    }

    fn is_signed(&self, term: &Term) -> Option<bool> {
        match term.op {
            Op::SExt => Some(true),
            _ => match self.leaf(term)?.1.shape()? {
                Shape::Integer { signed, .. } | Shape::Enum { signed, .. } => Some(signed),
                _ => None,
            },
        }
    }

    /// As an operand, so in parentheses unless it is one word.
    fn number(&self, term: &Term, depth: u32) -> Option<String> {
        let depth = depth.checked_sub(1)?;
        let spelling = match term.op {
            Op::Const => {
                return Some(match self.address(term) {
                    Some((object, 0)) => self.view.objects[object].path.address(),
                    Some((object, offset)) => {
                        format!("({})", self.view.objects[object].path.displaced(offset))
                    }
                    None => constant(term.value?),
                });
            }
            Op::Input => return self.input(term),
            Op::ZExt | Op::SExt => return self.number(self.operand(term, 0)?, depth + 1),
            Op::Extract => {
                let whole = self.number(self.operand(term, 0)?, depth)?;
                return Some(match term.value? {
                    0 => format!("({whole} & {:#x})", mask(term.width)),
                    low => format!("({whole} >> {low} & {:#x})", mask(term.width)),
                });
            }
            Op::Add => "+",
            Op::Sub => "-",
            Op::Mul => "*",
            Op::UDiv | Op::SDiv => "/",
            Op::URem | Op::SRem => "%",
            Op::And => "&",
            Op::Or => "|",
            Op::Xor => "^",
            Op::Shl => "<<",
            Op::LShr | Op::AShr => ">>",
            _ => return None,
        };
        let (mut a, mut b) = self.pair(term)?;
        if a.op == Op::Const && matches!(term.op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor) {
            (a, b) = (b, a);
        }
        let left = self.number(a, depth)?;
        Some(match (term.op, b.value.filter(|_| b.op == Op::Const)) {
            (Op::Add, Some(value)) if signed(value, b.width) < 0 => {
                let subtracted = constant(signed(value, b.width).unsigned_abs());
                format!("({left} - {subtracted})")
            }
            (Op::And | Op::Or | Op::Xor, Some(value)) => format!("({left} {spelling} {value:#x})"),
            _ => format!("({left} {spelling} {})", self.number(b, depth)?),
        })
    }

    fn input(&self, term: &Term) -> Option<String> {
        let (within, leaf) = self
            .leaf(term)
            .filter(|(_, leaf)| self.can_spell(&leaf.path))?;
        if leaf.form != Form::Bytes {
            let whole = within == 0 && u64::from(term.width) == 8 * leaf.size;
            return (whole && leaf.bits.is_none()).then(|| leaf.path.to_string());
        }
        let (array, first) = leaf.path.subscript()?;
        let index = first + within;
        match term.width {
            8 => Some(format!("{array}[{index}]")),
            _ if self.view.call.is_some() => None,
            width => Some(format!("*(uint{width}_t *)&{array}[{index}]")),
        }
    }

    /// Whether the entry's language has a name for a part of the input. Rust has no casts of C's kind.
    fn can_spell(&self, path: &Path) -> bool {
        let has_cast = path.steps().any(|step| matches!(step, Path::Cast(..)));
        self.view.call.is_none() || !has_cast && !path.is_drawn()
    }
}

fn constant(value: u128) -> String {
    if value < 1 << 16 {
        value.to_string()
    } else {
        format!("{value:#x}")
    }
}

/// As an operand of `&&`, which binds more tightly than `||`.
fn conjunct(text: String) -> String {
    if text.contains("||") {
        format!("({text})")
    } else {
        text
    }
}
