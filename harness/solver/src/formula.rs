//! Expressions in a form that outlives their graph, for seed files and reports.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use ucsan_runtime::abi::{Op, mask};

use crate::graph::{Byte, Expr, Graph};

/// A self-contained list of expressions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Formula {
    /// Each term comes after its operands.
    pub terms: Vec<Term>,
    /// Indices into `terms`: the expressions that were exported, in their order.
    pub roots: Vec<u32>,
}

/// One operation of a [`Formula`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Term {
    #[serde(with = "operator_name")]
    pub op: Op,
    /// The bits in the result.
    pub width: u32,
    /// Indices of earlier terms. A `Table` lists its index and then its entries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operands: Vec<u32>,
    /// The value of a `Const`, or the lowest bit that an `Extract` takes.
    #[serde(default, skip_serializing_if = "Option::is_none", with = "decimal")]
    pub value: Option<u128>,
    /// The lowest byte of an `Input`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first: Option<Byte>,
}

/// Why a [`Formula`] cannot be imported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("term {term} of the formula uses term {operand}, which does not come before it")]
    Operand { term: usize, operand: u32 },
    #[error("term {term} of the formula has the wrong operands or width for {op:?}")]
    Shape { term: usize, op: Op },
    #[error("the formula's root {root} is not one of its terms")]
    Root { root: u32 },
}

impl Formula {
    pub(crate) fn export(graph: &Graph, roots: &[Expr]) -> Self {
        let order = graph.reachable(roots);
        let index: FxHashMap<Expr, u32> = order.iter().copied().zip(0..).collect();
        let term = |&e: &Expr| {
            let node = graph.node(e);
            Term {
                op: node.op,
                width: node.width(),
                operands: graph.operands(e).map(|operand| index[&operand]).collect(),
                value: match node.op {
                    Op::Extract => Some(node.low_bit().into()),
                    _ => graph.as_constant(e),
                },
                first: (node.op == Op::Input).then(|| graph.first_byte(e)),
            }
        };
        Self {
            terms: order.iter().map(term).collect(),
            roots: roots.iter().map(|root| index[root]).collect(),
        }
    }

    pub(crate) fn import(
        &self,
        graph: &mut Graph,
        current: &dyn Fn(Byte) -> u8,
    ) -> Result<Vec<Expr>, Error> {
        let mut built = Vec::with_capacity(self.terms.len());
        for (term, stored) in self.terms.iter().enumerate() {
            let find = |&operand: &u32| {
                let found = built.get(operand as usize).copied();
                found.ok_or(Error::Operand { term, operand })
            };
            let operands: Result<Vec<Expr>, _> = stored.operands.iter().map(find).collect();
            let op = stored.op;
            let e = stored.build(graph, &operands?, current);
            built.push(e.ok_or(Error::Shape { term, op })?);
        }
        let find = |&root: &u32| built.get(root as usize).ok_or(Error::Root { root });
        self.roots.iter().map(|root| find(root).copied()).collect()
    }
}

impl Term {
    /// Gives `None` if the term is ill-typed.
    fn build(
        &self,
        graph: &mut Graph,
        operands: &[Expr],
        current: &dyn Fn(Byte) -> u8,
    ) -> Option<Expr> {
        let op = self.op;
        let to = self.width;
        if !(1..=128).contains(&to) {
            return None;
        }

        Some(match (op, operands) {
            (Op::Const, []) => graph.constant(to, self.value.filter(|&v| v <= mask(to))?),
            (Op::Input, []) if to.is_multiple_of(8) => {
                let first = self.first?;
                let byte = |i: u32| u128::from(current(first.plus(i))) << (8 * i);
                let input = graph.input(first, to / 8);
                graph.set_current(input, (0..to / 8).map(byte).sum());
                input
            }
            (Op::Extract, _) => graph.checked(op, to, self.value?.try_into().ok()?, operands)?,
            _ => graph.checked(op, to, 0, operands)?,
        })
    }
}

mod operator_name {
    use serde::{Deserialize, Deserializer, Serializer, de::Error};
    use ucsan_runtime::abi::Op;

    pub fn serialize<S: Serializer>(op: &Op, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{op:?}"))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Op, D::Error> {
        let name = String::deserialize(deserializer)?;
        let found = Op::ALL.iter().find(|op| format!("{op:?}") == name);
        found
            .copied()
            .ok_or_else(|| D::Error::custom(format!("unknown operator `{name}`")))
    }
}

/// Numbers as strings, because most JSON readers lose bits past the 53rd.
mod decimal {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

    pub fn serialize<S: Serializer>(value: &Option<u128>, to: S) -> Result<S::Ok, S::Error> {
        value.map(|value| value.to_string()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u128>, D::Error> {
        let text = Option::<String>::deserialize(from)?;
        text.map(|text| text.parse().map_err(D::Error::custom))
            .transpose()
    }
}
