//! The hooks of branches, loops and the other instructions that can end a run.

use super::expr::Value;
use super::{calls, outcome, run, trace};
use crate::abi::{Code, Concretised, Ending, EventKind, LoopStep, Op, c, mask, mix, option};
use crate::{sys, thread, undefined};

/// Records a decision of the program, and says whether it did. Those of a model are not the user's
/// branches.
#[inline]
fn branch(site: u64, condition: Value) -> bool {
    match calls::model_call() {
        None => trace::decide(EventKind::Branch, site, condition, 0),
        Some(_) => trace::decide(EventKind::Choice, site, condition, mix(0, site) as u32),
    }
}

/// Where input decides whether the `undefined` bits of the other operand get into a result, asks
/// for runs in which they do.
pub fn uncover(site: u64, op: Op, undefined: u128, input: Value) {
    let (undefined, all) = (Value::constant(undefined, input.width), mask(input.width));
    if input.label == 0 || undefined.bits == 0 || !run::has(option::UNINITIALISED) {
        return;
    }
    match op {
        Op::And | Op::Or => {
            let hiding = if op == Op::And {
                Value::constant(0, input.width)
            } else {
                undefined
            };
            trace::choose(site, input.and(undefined).binary(Op::Eq, hiding), 7);
        }
        Op::Shl | Op::LShr | Op::AShr if undefined.bits != all => {
            trace::concretise(site, input, Concretised::Address);
        }
        _ => {}
    }
}

fn cover(site: u64, taken: bool) {
    if calls::model_call().is_none() {
        trace::event(EventKind::Cover, site, [0; 3], taken, 0);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_branch(site: u64, label: u32, taken: u32, covered: &mut u8) {
    run::note_site(site);
    let condition = Value::used(site, label, taken.into(), 1);
    let is_recorded = condition.label != 0 && branch(site, condition);
    if !is_recorded && *covered == 0 {
        *covered = 1;
        cover(site, taken != 0);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_switch(
    first: u64,
    label: u32,
    bits: u128,
    width: u32,
    cases: *const c::ucsan_case,
    count: u32,
) {
    run::note_site(first);
    let value = Value::used(first, label, bits, width);
    if value.label == 0 {
        return;
    }
    for group in sys::slice(cases, count).chunk_by(|a, b| a.target == b.target) {
        let hit = group.iter().fold(Value::FALSE, |hit, case| {
            let bits = u128::from(case.value[1]) << 64 | u128::from(case.value[0]);
            hit.or(value.binary(Op::Eq, Value::constant(bits, width)))
        });
        branch(first + group[0].target, hit);
        if hit.is_true() {
            break;
        }
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_switch_edge(first: u64, target: u32, targets: u32, covered: &mut u8) {
    *covered = 1;
    (0..targets.min(target + 1))
        .for_each(|passed| cover(first + u64::from(passed), passed == target));
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_loop(site: u64, state: &mut c::ucsan_loop, step: u32) {
    let step = LoopStep::from_number(step).unwrap_or(LoopStep::Leaves);
    // A label may stand for uninitialised bits alone, and then no decision was recorded.
    if step == LoopStep::Leaves || state.decisions == thread::decisions().get() {
        return;
    }
    trace::mark_looping();
    state.count += u32::from(core::mem::replace(&mut state.counted, 1) == 0);
    let begun = match step {
        LoopStep::Repeats => state.count + 1,
        LoopStep::Steers => state.count - 1,
        _ => state.count,
    };
    if begun > run::request().loop_limit {
        outcome::loop_entered().set(state.decisions);
        run::stop(Code::LoopLimit, site);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_choose(site: u64, label: u32, taken: u32) {
    trace::choose(site, Value::used(site, label, taken.into(), 1), 0);
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_concretise(site: u64, label: u32, bits: u64) {
    let target = Value::address(undefined::used(site, label), bits);
    trace::concretise(site, target, Concretised::Address);
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_divide(
    site: u64,
    signed: u32,
    width: u32,
    la: u32,
    a: u128,
    lb: u32,
    b: u128,
) {
    let a = Value::new(undefined::split(la).0, a, width);
    let b = Value::new(undefined::split(lb).0, b, width);
    let require = |condition: Value, code: Code| {
        let code = run::has(option::DIVISION).then_some(code);
        if !trace::check(site, condition, code) {
            // The processor traps whether or not the checker is on.
            run::stop(code.unwrap_or(Code::Signal), site);
        }
    };
    if b.bits == 0 {
        undefined::used(site, lb);
    }
    require(b.with(Op::Ne, 0), Code::DivisionByZero);
    if signed != 0 {
        let least = Value::constant(1 << (width - 1), width);
        let minus_one = Value::constant(mask(width), width);
        let fits = a.binary(Op::Ne, least).or(b.binary(Op::Ne, minus_one));
        require(fits, Code::DivisionOverflow);
    }
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_unreachable(site: u64) -> ! {
    run::end(Ending::Returned, 0, site)
}

#[cfg_attr(explore, unsafe(no_mangle))]
extern "C" fn __ucsan_trap(site: u64) -> ! {
    run::stop(Code::Signal, site)
}
