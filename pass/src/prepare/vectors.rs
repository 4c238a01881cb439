//! The vector operations that LLVM's scalarizer leaves whole.

use super::integers;
use crate::ir::{Builder, Opcode, Type, Value};

pub fn expand(b: Builder, instruction: Value) -> Option<Value> {
    let ty = instruction.ty();
    match instruction.opcode()? {
        Opcode::LLVMBitCast if ty.is_vector() || instruction.operand(0).ty().is_vector() => {
            recast(b, instruction.operand(0), ty)
        }
        Opcode::LLVMLoad if is_packed(ty) => {
            let bits = b
                .load(b.int(total_bits(ty)), instruction.operand(0))
                .aligned(instruction.alignment());
            recast(b, bits, ty)
        }
        Opcode::LLVMStore if is_packed(instruction.operand(0).ty()) => {
            let value = instruction.operand(0);
            instruction.set_operand(0, recast(b, value, b.int(total_bits(value.ty())))?);
            None
        }
        Opcode::LLVMCall => {
            let name = instruction.intrinsic()?;
            match name.strip_prefix("vector.reduce.") {
                Some(operation) => reduce(b, operation, instruction),
                None => shift(b, &name, instruction),
            }
        }
        _ => None,
    }
}

/// Whether a vector's lanes share bytes in memory.
fn is_packed(ty: Type) -> bool {
    ty.is_vector() && !ty.member(0).bits().is_multiple_of(8)
}

fn total_bits(ty: Type) -> u32 {
    ty.count() as u32 * ty.member(0).bits()
}

pub fn lanes(b: Builder, value: Value) -> Vec<Value> {
    b.leaves(value.ty())
        .iter()
        .map(|leaf| b.leaf(value, leaf))
        .collect()
}

/// A `bitcast`, as shifts of the lanes that overlap.
fn recast(b: Builder, value: Value, to: Type) -> Option<Value> {
    let lane_bits = |ty: Type| {
        if ty.is_vector() {
            ty.member(0).bits()
        } else {
            ty.bits()
        }
    };
    let (from_bits, to_bits) = (lane_bits(value.ty()), lane_bits(to));
    if from_bits == 0 || to_bits == 0 {
        return None;
    }
    let (lanes, mut start) = (lanes(b, value), 0);
    Some(b.assemble(to, &mut |ty| {
        let mut result = b.int(to_bits).zero();
        for index in start / from_bits..(start + to_bits).div_ceil(from_bits) {
            let mut lane = b.bits(lanes[index as usize], from_bits);
            let at = index * from_bits;
            if at < start {
                lane = b.lshr(lane, lane.ty().constant(start - at));
            }
            let mut piece = b.bits(lane, to_bits);
            if at > start {
                piece = b.shl(piece, piece.ty().constant(at - start));
            }
            result = b.or(result, piece);
        }
        start += to_bits;
        b.reinterpret(result, ty)
    }))
}

fn reduce(b: Builder, operation: &str, call: Value) -> Option<Value> {
    use Opcode::*;
    let opcode = match operation {
        "add" => Some(LLVMAdd),
        "mul" => Some(LLVMMul),
        "and" => Some(LLVMAnd),
        "or" => Some(LLVMOr),
        "xor" => Some(LLVMXor),
        "fadd" => Some(LLVMFAdd),
        "fmul" => Some(LLVMFMul),
        "smin" | "smax" | "umin" | "umax" => None,
        _ => return None,
    };
    let scalars: Vec<_> = call
        .arguments()
        .into_iter()
        .flat_map(|argument| lanes(b, argument))
        .collect();
    scalars.into_iter().reduce(|x, y| match opcode {
        Some(opcode) => b.binary(opcode, x, y),
        None => integers::extreme(b, operation, x, y),
    })
}

/// x86's shift of every lane by one count, which may exceed the width of a lane.
fn shift(b: Builder, name: &str, call: Value) -> Option<Value> {
    let operation = name
        .strip_prefix("x86.sse2.")
        .or(name.strip_prefix("x86.avx2."))?;
    let opcode = match operation.split_once('.')?.0 {
        "pslli" => Opcode::LLVMShl,
        "psrli" => Opcode::LLVMLShr,
        "psrai" => Opcode::LLVMAShr,
        _ => return None,
    };
    let (count, width) = (call.operand(1), call.ty().member(0).bits());
    let fits = b.ult(count, b.i32(width));
    let count = b.bits(b.select(fits, count, b.i32(width - 1)), width);
    let mut lanes = lanes(b, call.operand(0)).into_iter();
    Some(b.assemble(call.ty(), &mut |ty| {
        let shifted = b.binary(opcode, lanes.next().unwrap_or(ty.zero()), count);
        if opcode == Opcode::LLVMAShr {
            shifted
        } else {
            b.select(fits, shifted, ty.zero())
        }
    }))
}
