//! Chooses the entries that fit into one program. A few may reach all of a large dependency, and
//! instrumenting takes time and memory for each instruction.

use super::reach::named_by;
use crate::ir::{Map, Set, Value};

/// Instrumenting takes nearly 3 kB for each.
const MOST_INSTRUCTIONS: usize = 500_000;

struct Global {
    instructions: usize,
    is_goal: bool,
    names: Vec<Value>,
}

struct Graph<F> {
    globals: Map<Value, Global>,
    is_goal: F,
}

/// What an entry reaches that is not in the program yet.
#[derive(Default)]
struct Addition {
    globals: Set<Value>,
    instructions: usize,
    has_goal: bool,
}

impl<F: Fn(Value) -> bool> Graph<F> {
    fn addition(&mut self, entry: Value, present: &Set<Value>) -> Addition {
        let (mut found, mut left) = (Addition::default(), vec![entry]);
        while let Some(value) = left.pop() {
            if present.contains(&value) || !found.globals.insert(value) {
                continue;
            }
            let global = self.globals.entry(value).or_insert_with(|| Global {
                instructions: if value.is_function() {
                    value.instructions().count()
                } else {
                    0
                },
                is_goal: (self.is_goal)(value),
                names: Vec::from_iter(Set::from_iter(named_by(value))),
            });
            found.instructions += global.instructions;
            found.has_goal |= global.is_goal;
            left.extend(&global.names);
        }
        found
    }
}

/// The entries for which there is no room. Those that reach a function which `is_goal` are taken
/// first, and then the smallest. The first is taken whatever its size.
pub fn left_out(mut entries: Vec<Value>, is_goal: impl Fn(Value) -> bool) -> Vec<Value> {
    let globals = Map::default();
    let mut graph = Graph { globals, is_goal };
    let (mut present, mut size) = (Set::default(), 0);
    entries.sort_by_cached_key(|&entry| {
        let alone = graph.addition(entry, &present);
        (!alone.has_goal, alone.instructions)
    });
    entries.retain(|&entry| {
        let more = graph.addition(entry, &present);
        let fits = size == 0 || size + more.instructions <= MOST_INSTRUCTIONS;
        if fits {
            size += more.instructions;
            present.extend(more.globals);
        }
        !fits
    });
    entries
}
