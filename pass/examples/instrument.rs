//! Instruments one file of LLVM IR, for work on the pass.
//!
//! `instrument explore|check|uninitialised LEVEL INPUT OUTPUT` writes text if OUTPUT ends in `.ll`,
//! and otherwise an object.

use ucsan_pass::{Options, Purpose};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [purpose, level, input, output] = &arguments[..] else {
        return Err("usage: instrument explore|check|uninitialised LEVEL INPUT OUTPUT".into());
    };
    let options = Options {
        purpose: match purpose.as_str() {
            "explore" => Purpose::Explore,
            other => Purpose::Check {
                uninitialised: other == "uninitialised",
                lines_only: false,
            },
        },
        unit_id: 1,
        is_model: false,
        optimisation: level.parse()?,
        field_bounds: true,
    };
    let ir = std::fs::read(input)?;
    let bytes = if output.ends_with(".ll") {
        ucsan_pass::instrumented_text(&ir, &options)?.into_bytes()
    } else {
        ucsan_pass::instrument(&ir, &options)?.object
    };
    Ok(std::fs::write(output, bytes)?)
}
