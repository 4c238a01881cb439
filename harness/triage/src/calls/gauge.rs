//! Measures how much of a buffer a call needs, and looks for a formula in the call's numbers.

use ucsan_drivers::c::Api;
use ucsan_drivers::c::api::Parameter;
use ucsan_drivers::c::contracts::{Role, Size};
use ucsan_drivers::c::program::{Argument, Bytes, Program};
use ucsan_runtime::abi::Code;

use super::bench::Bench;
use super::learn::last;
use crate::fault::code_of;

/// The value of each number while another is varied.
const USUAL: i64 = 3;
/// It ends no string, and is a small number if it is read as one.
const FILLER: u8 = 1;
/// In elements. A call that needs more is not measured.
const MOST_MEASURED: u64 = 2048;

/// Measures one buffer of a program's last call.
pub(super) struct Gauge<'g, 'a> {
    pub bench: &'g mut Bench<'a>,
    pub api: &'g Api,
    pub program: &'g Program,
    pub position: usize,
    /// The positions of the numbers that its size may depend on.
    pub numbers: Vec<usize>,
}

impl Gauge<'_, '_> {
    /// Whether the guessed sizes are too small for a call with more data and larger numbers than the sample's.
    pub fn overflows(&mut self) -> bool {
        let mut program = self.program.clone();
        let call = last(&mut program);
        let parameters = &self.api.functions[call.function].parameters;
        for (parameter, argument) in parameters.iter().zip(&mut call.arguments) {
            match argument {
                Argument::Number(number) if parameter.ty.integer().is_some() => *number = USUAL,
                Argument::Bytes(bytes) => {
                    *bytes = Bytes {
                        data: vec![FILLER; 12],
                        padding: 0,
                    }
                }
                _ => {}
            }
        }
        program.fit(self.api);
        let fault = self.bench.fault(self.api, &program);
        fault.is_some_and(|fault| code_of(&fault) == Some(Code::OutOfBounds))
    }

    /// `values` has one for each of the numbers. All other buffers get ample room.
    fn suffices(&mut self, values: &[i64], count: u64) -> bool {
        let mut program = self.program.clone();
        let call = last(&mut program);
        let parameters = &self.api.functions[call.function].parameters;
        let is_input = |parameter: &Parameter| {
            matches!(parameter.contract.role, Role::Buffer(_)) && parameter.ty.is_const_data()
        };
        for (index, parameter) in parameters.iter().enumerate() {
            let Some(data) = parameter.ty.data().filter(|data| !data.is_reference) else {
                continue;
            };
            let element = data.element.size() as usize;
            let filled = |count: u64| {
                [&[FILLER], &vec![0; element - 1][..]]
                    .concat()
                    .repeat(count as usize)
            };
            match &mut call.arguments[index] {
                argument if index == self.position => {
                    *argument = Argument::Bytes(Bytes {
                        data: filled(count),
                        padding: 0,
                    })
                }
                // A comparison of the two goes on only while they are equal.
                Argument::Bytes(bytes)
                    if is_input(parameter) && is_input(&parameters[self.position]) =>
                {
                    bytes.data = filled(MOST_MEASURED)
                }
                Argument::Bytes(bytes) => bytes.padding += MOST_MEASURED as usize * element,
                _ => {}
            }
        }
        for (&index, &value) in self.numbers.iter().zip(values) {
            call.arguments[index] = Argument::Number(value);
        }
        !self.bench.is_late() && self.bench.ask(self.api, &program, 0).made().is_some()
    }

    /// The least number of elements with which the call works.
    fn need(&mut self, values: &[i64]) -> Option<u64> {
        if self.suffices(values, 0) {
            return Some(0);
        }
        if !self.suffices(values, MOST_MEASURED) {
            return None;
        }
        let (mut low, mut high) = (0, 1);
        while high < MOST_MEASURED && !self.suffices(values, high) {
            (low, high) = (high, high * 2);
        }
        while low + 1 < high {
            let middle = low.midpoint(high);
            *if self.suffices(values, middle) {
                &mut high
            } else {
                &mut low
            } = middle;
        }
        Some(high)
    }

    /// A product of some of the numbers, times a constant and plus another, that fits all measurements.
    pub fn formula(&mut self) -> Option<Size> {
        let usual = vec![USUAL; self.numbers.len()];
        let base = self.need(&usual).filter(|&need| need >= USUAL as u64)?;
        let mut varied = usual.clone();
        let mut factors = Vec::new();
        for index in 0..usual.len() {
            let mut values = usual.clone();
            values[index] = USUAL + 2;
            if !self.suffices(&values, base) {
                factors.push(index);
                varied[index] = 2 * USUAL + 1 + index as i64 % 3;
            }
        }
        let product = |values: &[i64]| {
            factors
                .iter()
                .map(|&index| values[index] as u64)
                .product::<u64>()
        };
        let growth = self.need(&varied)?.checked_sub(base)?;
        let times = growth
            .checked_div(product(&varied) - product(&usual))
            .filter(|&times| times > 0)?;
        let extra = base.checked_sub(times * product(&usual))?;
        let mut third = usual;
        factors.iter().for_each(|&index| third[index] = USUAL + 1);
        let fits = |values: &[i64], need: u64| need == times * product(values) + extra;
        (fits(&varied, base + growth) && fits(&third, self.need(&third)?)).then(|| Size::Product {
            factors: factors.iter().map(|&index| self.numbers[index]).collect(),
            times,
            extra,
        })
    }
}
