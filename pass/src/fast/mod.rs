//! What the fast tier needs of a unit: entries to call, and feedback on what a run did.
//!
//! Each source is compiled twice more, with `-O2` in effect for the preprocessor.
//!
//! | Executable | Has | Makes |
//! |---|---|---|
//! | counting | the checkers alone and 8-bit counters, optimised | nearly all runs |
//! | comparing | a hook at each integer comparison, `switch` and call of `memcmp` or its kin; no checks and no optimisation | one run for each new input, and a few later |
//!
//! The counters go in before any optimisation, so they follow the source: each `case` label has its own, and
//! so have both values of `?:` and of the last operand of `&&` and `||`. An edge that always leads to another
//! decision has none. Comparisons cost the counting executable nothing, since it does not log them.
//!
//! Both list their exported functions as entries. A `static` or `inline` entry needs a second pair that lists
//! every function, which keeps the optimiser from deleting those that it has inlined.
//!
//! The checkers make a run of a parser about twice as long, and the whole loop of fuzzing about 1.5 times.
//! That is too little to be worth another build without them.

pub mod comparisons;
pub mod constants;
pub mod counters;
pub mod entries;
