//! Spells out inline assembly that only computes with its operands' registers, so that input stays symbolic.
//!
//! ```text
//! %w = call asm "subl $$9, $0", "=r,0"(%v)   =>   %w = sub %v, 9
//! ```

use crate::ir::{Builder, Kind, Opcode, Type, Value};

/// The constraints for a general register, and the one that also allows a constant.
const REGISTERS: &str = "r q Q R ri ir";

/// Each operand's type, and its value unless it is a result that nothing has set.
type Operands = Vec<(Type, Option<Value>)>;

/// The call's result, or none if any of its operands or instructions is of another kind.
pub fn expand(b: Builder, call: Value) -> Option<Value> {
    let (text, constraints) = call.callee().assembly();
    let (mut operands, results) = operands(call, &constraints)?;
    let statements = text.split(['\n', ';']).map(str::trim);
    for statement in statements.filter(|statement| !statement.is_empty()) {
        execute(b, statement, &mut operands)?;
    }
    let values: Option<Vec<_>> = operands[..results].iter().map(|own| own.1).collect();
    let mut values = values?.into_iter();
    Some(b.assemble(call.ty(), &mut |ty| values.next().unwrap_or(ty.zero())))
}

/// The operands in the order of their numbers, and how many of them are results.
fn operands(call: Value, constraints: &str) -> Option<(Operands, usize)> {
    let is_register = |name: &str| REGISTERS.split(' ').any(|known| known == name);
    let (mut operands, mut results) = (Operands::new(), 0);
    let mut arguments = call.arguments().into_iter();
    for constraint in constraints.split(',').filter(|own| !own.starts_with('~')) {
        if let Some(name) = constraint.strip_prefix('=') {
            if !is_register(name.trim_start_matches('&')) {
                return None;
            }
            let ty = match call.ty().kind() {
                Kind::Struct => call.ty().member(results as u64),
                _ => call.ty(),
            };
            operands.push((ty, None));
            results += 1;
            continue;
        }
        let argument = arguments.next()?;
        match constraint.parse::<usize>() {
            // It shares a result's register, so it has no value under its own number.
            Ok(tied) => {
                let result = operands
                    .get_mut(tied)
                    .filter(|own| own.0 == argument.ty())?;
                result.1 = Some(argument);
                operands.push((argument.ty(), None));
            }
            Err(_) if is_register(constraint) || matches!(constraint, "i" | "n") => {
                operands.push((argument.ty(), Some(argument)));
            }
            Err(_) => return None,
        }
    }
    let is_word = |ty: Type| ty.kind() == Kind::Integer && matches!(ty.bits(), 8 | 16 | 32 | 64);
    (results > 0 && operands.iter().all(|own| is_word(own.0))).then_some((operands, results))
}

/// Carries out one instruction in AT&T syntax, whose last operand is its target.
fn execute(b: Builder, statement: &str, operands: &mut Operands) -> Option<()> {
    let (mnemonic, rest) = statement.split_once(char::is_whitespace)?;
    let (source, target) = rest.rsplit_once(',').unwrap_or(("", rest));
    let number = |word: &str| word.trim().strip_prefix('$')?.parse::<usize>().ok();
    let target = number(target)?;
    let (ty, old) = *operands.get(target)?;
    let source = match source.trim().strip_prefix("$$") {
        Some(digits) => Some(b.bits(b.i64(immediate(digits)?), ty.bits())),
        None if source.is_empty() => None,
        None => Some(operands.get(number(source)?).filter(|own| own.0 == ty)?.1?),
    };
    let suffix = ['b', 'w', 'l', 'q'][ty.bits().ilog2() as usize - 3];
    let new = compute(b, mnemonic, old, source)
        .or_else(|| compute(b, mnemonic.strip_suffix(suffix)?, old, source))?;
    operands[target].1 = Some(new);
    Some(())
}

/// A decimal or hexadecimal number. One with a leading zero is octal, and is left to the assembler.
fn immediate(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None if text != "0" && text.trim_start_matches('-').starts_with('0') => None,
        None => text.parse::<i64>().ok().map(i64::cast_unsigned),
    }
}

fn compute(b: Builder, name: &str, old: Option<Value>, source: Option<Value>) -> Option<Value> {
    use Opcode::*;
    let Some(source) = source else {
        let (old, ty) = (old?, old?.ty());
        return Some(match name {
            "not" => b.not(old),
            "neg" => b.sub(ty.zero(), old),
            "inc" => b.add(old, ty.constant(1u32)),
            "dec" => b.sub(old, ty.constant(1u32)),
            _ => return None,
        });
    };
    let ty = source.ty();
    let intrinsic = |name: &str, arguments: &[Value]| {
        b.call_named(&format!("llvm.{name}.i{}", ty.bits()), ty, arguments)
    };
    // The processor masks a count, so only one that is within the width means the same here.
    let count = (source.integer())
        .filter(|count| (0..i64::from(ty.bits())).contains(count))
        .map(|_| source);
    Some(match name {
        "mov" => source,
        "add" => b.add(old?, source),
        "sub" => b.sub(old?, source),
        "imul" => b.mul(old?, source),
        "and" => b.binary(LLVMAnd, old?, source),
        "or" => b.binary(LLVMOr, old?, source),
        "xor" => b.binary(LLVMXor, old?, source),
        "shl" | "sal" => b.binary(LLVMShl, old?, count?),
        "shr" => b.binary(LLVMLShr, old?, count?),
        "sar" => b.binary(LLVMAShr, old?, count?),
        "rol" => intrinsic("fshl", &[old?, old?, count?]),
        "ror" => intrinsic("fshr", &[old?, old?, count?]),
        "popcnt" => intrinsic("ctpop", &[source]),
        "lzcnt" => intrinsic("ctlz", &[source, b.int(1).zero()]),
        "tzcnt" => intrinsic("cttz", &[source, b.int(1).zero()]),
        _ => return None,
    })
}
