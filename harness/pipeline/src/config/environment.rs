//! The variables that UCSan's build lines set.

use std::env;

use ucsan_explorer::Solving;

use super::error::ConfigError;
use super::setup::Setup;

/// The first that is set wins.
const SOLVERS: [(&str, Solving); 3] = [
    ("KO_USE_THOROUPY", Solving::Auto),
    ("KO_USE_Z3", Solving::Z3),
    ("KO_USE_FASTGEN", Solving::Fast),
];

/// Whether a variable is set, to anything but nothing or 0.
pub fn is_switched_on(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty() && value != "0")
}

impl Setup {
    /// `base`, changed by whichever of `METADATA` and the `KO_*` variables are set.
    pub fn from_environment(base: Self) -> Result<Self, ConfigError> {
        let mut setup = match env::var_os("METADATA").filter(|path| !path.is_empty()) {
            Some(path) => Self {
                switches: base.switches,
                solving: base.solving,
                ..Self::from_metadata(path.as_ref())?
            },
            None => base,
        };
        let solver = SOLVERS
            .iter()
            .find(|(variable, _)| is_switched_on(variable));
        setup.solving = solver.map(|&(_, solving)| solving).or(setup.solving);
        setup.switches.resign_pointer_arguments |= is_switched_on("KO_RESIGN_PTRARGS");
        Ok(setup)
    }
}
