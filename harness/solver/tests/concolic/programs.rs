//! Programs with the shapes of query that real code makes.

use ucsan_runtime::abi::Op::*;

use super::Run;

pub struct Program {
    pub name: &'static str,
    pub input_size: usize,
    pub paths: usize,
    pub run: fn(&mut Run),
}

const fn program(
    name: &'static str,
    input_size: usize,
    paths: usize,
    run: fn(&mut Run),
) -> Program {
    Program {
        name,
        input_size,
        paths,
        run,
    }
}

pub const ALL: &[Program] = &[
    program("sort", 28, 5040, sort),
    program("tree", 24, 4683, tree),
    program("lexer", 5, 3125, lexer),
    program("packet", 16, 1530, packet),
    program("lookup", 6, 1115, lookup),
    program("records", 16, 161, records),
    program("bit_reader", 8, 1093, bit_reader),
    program("checksum", 12, 60, checksum),
    program("floats", 16, 6, floats),
];

fn sort(run: &mut Run) {
    let mut v: [_; 7] = std::array::from_fn(|i| run.load(4 * i, 4, 32));
    for mut j in 1..v.len() {
        while j > 0 && !run.compare(v[j - 1], Sle, v[j]) {
            v.swap(j - 1, j);
            j -= 1;
        }
    }
}

fn tree(run: &mut Run) {
    // Each node is a key and the indices of its children, where zero is none.
    let mut nodes = vec![(run.load(0, 4, 32), [0, 0])];
    for i in 1..6 {
        let key = run.load(4 * i, 4, 32);
        let mut at = 0;
        while !run.compare(key, Eq, nodes[at].0) {
            let side = usize::from(run.compare(key, Slt, nodes[at].0));
            if nodes[at].1[side] == 0 {
                nodes[at].1[side] = nodes.len();
                nodes.push((key, [0, 0]));
                break;
            }
            at = nodes[at].1[side];
        }
    }
}

fn lexer(run: &mut Run) {
    for i in 0..5 {
        let c = run.load(i, 1, 32);
        let within = |run: &mut Run, c, first: u8, count| {
            let offset = run.with(Sub, c, first.into());
            let offset = run.solver.extract(offset, 0, 8);
            run.is(offset, Ult, count)
        };
        let lower = run.with(Or, c, 0x20);
        _ = run.is(c, Eq, 32)
            || run.is(c, Eq, 34)
            || within(run, c, b'0', 10)
            || within(run, lower, b'a', 26);
    }
}

fn packet(run: &mut Run) {
    let mut budget = run.solver.constant(32, 4000);
    let mut sum = run.solver.constant(32, 0);
    for i in 0..5 {
        let [high, low, unit] = [0, 1, 2].map(|j| run.load(3 * i + j, 1, 32));
        let high = run.with(Shl, high, 8);
        let unit = run.with(And, unit, 7);
        let length = run.binary(Or, high, low);
        let triple = run.with(Mul, length, 3);
        let cost = run.binary(Add, triple, unit);
        if !run.is(length, Ule, 1500) || run.compare(budget, Ult, cost) {
            return;
        }
        run.is(length, Ule, 2000);
        let padded = run.binary(Add, length, unit);
        let remainder = run.with(URem, padded, 4);
        run.is(remainder, Eq, 0);
        run.is(length, Ule, 600);
        budget = run.binary(Sub, budget, cost);
        let mixed = run.binary(Xor, length, unit);
        sum = run.binary(Add, sum, mixed);
    }
    let low = run.with(And, sum, 0xff);
    let check = run.load(15, 1, 32);
    run.compare(low, Eq, check);
}

fn lookup(run: &mut Run) {
    let mut table = [0; 128];
    for (digit, value) in b"0123456789abcdef".iter().zip(1..) {
        table[usize::from(*digit)] = value;
    }
    table[usize::from(b'_')] = 0xff;
    let mut number = run.solver.constant(32, 0);
    for i in 0..6 {
        let byte = run.load(i, 1, 64);
        let index = run.with(And, byte, 0x7f);
        let value = run.look_up(index, 8, &table);
        let value = run.solver.unary(SExt, value, 32);
        if run.is(value, Eq, 0) {
            return;
        }
        if !run.is(value, Slt, 0) {
            run.is(value, Sle, 10);
            let shifted = run.with(Mul, number, 16);
            let sum = run.binary(Add, shifted, value);
            number = run.with(Sub, sum, 1);
        }
    }
    run.is(number, Eq, 0xc0de);
}

/// Records with a length each, in a buffer whose size is an input. No access can overflow.
fn records(run: &mut Run) {
    let size = run.load(0, 8, 64);
    let mut at = run.solver.constant(64, 0);
    for i in 0..4 {
        let left = run.binary(Sub, size, at);
        if run.is(left, Ult, 2) {
            return;
        }
        run.access(at, 2, size);
        let count = run.load(8 + 2 * i, 2, 64);
        let left = run.with(Sub, left, 2);
        let length = run.with(Mul, count, 4);
        if run.compare(left, Ult, length) {
            return;
        }
        at = run.with(Add, at, 2);
        for item in (0..2)
            .take_while(|&item| !run.is(count, Ule, item))
            .collect::<Vec<_>>()
        {
            let offset = run.with(Add, at, 4 * item);
            run.access(offset, 4, size);
        }
        at = run.binary(Add, at, length);
    }
}

/// Codes of three or six bits, from a buffer that is refilled a byte at a time.
fn bit_reader(run: &mut Run) {
    let mut hold = run.solver.constant(64, 0);
    let mut bits = 0;
    let mut next = 0;
    for _ in 0..6 {
        while bits < 6 {
            let byte = run.load(next, 1, 64);
            let byte = run.with(Shl, byte, bits);
            (hold, bits, next) = (run.binary(Add, hold, byte), bits + 8, next + 1);
        }
        let code = run.with(And, hold, 7);
        let length = run.look_up(code, 8, &[3, 6, 3, 0, 3, 6, 3, 3]);
        if run.is(length, Eq, 0) {
            return;
        }
        let used = if run.is(length, Eq, 3) { 3 } else { 6 };
        let extra = run.with(And, hold, (1 << used) - 1);
        run.is(extra, Ult, 40);
        (hold, bits) = (run.with(LShr, hold, used), bits - used);
    }
}

/// Letters and other bytes, then a CRC and an Adler sum of them to match.
fn checksum(run: &mut Run) {
    let step = |c: u32, _| c >> 1 ^ (0xedb8_8320 & (c & 1).wrapping_neg());
    let table: [u32; 256] = std::array::from_fn(|i| (0..8).fold(i as u32, step));
    let [mut crc, mut a, mut b] = [u128::MAX, 1, 0].map(|start| run.solver.constant(32, start));
    for i in 0..4 {
        let byte = run.load(i, 1, 32);
        run.is(byte, Ult, 65);
        let mixed = run.binary(Xor, crc, byte);
        let index = run.with(And, mixed, 0xff);
        let entry = run.look_up(index, 32, &table);
        let rest = run.with(LShr, crc, 8);
        crc = run.binary(Xor, entry, rest);
        a = run.binary(Add, a, byte);
        b = run.binary(Add, b, a);
    }
    let stored = run.load(4, 4, 32);
    let adler = run.with(URem, b, 65521);
    run.compare(crc, Eq, stored);
    run.is(adler, Eq, 1000);
}

fn floats(run: &mut Run) {
    let number = |x: f64| i128::from(x.to_bits());
    let x = run.load(0, 8, 64);
    let count = run.load(8, 4, 32);
    let n = run.solver.unary(SToF, count, 64);
    let scaled = run.with(FMul, x, number(2.5));
    let scaled = run.with(FAdd, scaled, number(1.0));
    if run.is(scaled, FLt, number(10.0)) || !run.is(x, FLe, number(1000.0)) {
        return;
    }
    run.is(x, FLt, number(3.0));
    run.is(n, FEq, number(0.5));
    run.compare(n, FLt, scaled);
    let rounded = run.solver.unary(FToS, scaled, 32);
    run.is(rounded, Eq, 77);
}
