//! Whole programs have exactly their paths, and need neither the SAT solver nor Z3.

mod concolic;

use std::time::Duration;

use ucsan_solver::{Mode, Solver, Tier};

#[test]
fn every_path_is_found_by_the_cheap_tiers() {
    for program in concolic::programs::ALL {
        let mut solver = Solver::new(Mode::Auto);
        solver.set_timeout(Duration::from_secs(60));
        let paths = concolic::explore(&mut solver, program.input_size, program.run);
        assert_eq!(paths, program.paths, "{}", program.name);
        let dear = [Tier::Bits, Tier::Z3].map(|tier| solver.statistics().of(tier).queries());
        assert_eq!(dear, [0, 0], "{}", program.name);
    }
}
