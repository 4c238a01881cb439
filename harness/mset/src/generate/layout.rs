//! Where the origin and the target of a spatial bug lie.

use super::c::Code;
use super::parts::{Flow, Region};

#[derive(Clone, Copy, strum::Display)]
pub(super) enum Layout {
    /// Two objects.
    #[strum(to_string = "{0}_{1}_inter_object")]
    Inter(Region, Region),
    /// Two fields of one struct.
    #[strum(to_string = "{0}_{0}_intra_object")]
    Intra(Region),
    /// One object, and the byte next to it.
    #[strum(to_string = "{0}_{0}_non_object")]
    Non(Region),
}

/// The objects of a layout, declared in one order.
pub(super) struct Objects {
    pub(super) code: Code,
    /// The C expression for the origin array.
    pub(super) origin: &'static str,
    pub(super) target: Option<&'static str>,
    pub(super) order: &'static str,
}

impl Layout {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        Region::ALL.into_iter().flat_map(|origin| {
            let pairs = Region::ALL.map(|target| Self::Inter(origin, target));
            pairs
                .into_iter()
                .chain([Self::Intra(origin), Self::Non(origin)])
        })
    }

    /// The objects in each order of declaration that can change where they lie.
    pub(super) fn orders(self) -> Vec<Objects> {
        match self {
            Self::Non(_) => vec![self.objects(true)],
            Self::Inter(origin, target) if origin != target => vec![self.objects(true)],
            _ => vec![self.objects(true), self.objects(false)],
        }
    }

    fn objects(self, origin_first: bool) -> Objects {
        let mut code = Code::default();
        let (order, names) = match origin_first {
            true => ("the origin is declared first", ["origin", "target"]),
            false => ("the target is declared first", ["target", "origin"]),
        };
        let (origin, target) = match self {
            Self::Non(region) => {
                region.array(&mut code, "char", "origin", 8);
                ("origin", None)
            }
            Self::Inter(origin, target) => {
                for name in names {
                    let region = if name == "origin" { origin } else { target };
                    region.array(&mut code, "char", name, 8);
                }
                ("origin", Some("target"))
            }
            Self::Intra(region) => pair(&mut code, region, names),
        };
        code.main("");
        Objects {
            code,
            origin,
            target,
            order,
        }
    }

    /// "from ... to ...", for a sentence about the bug.
    pub(super) fn route(self, flow: Flow) -> String {
        let (way, side) = match flow {
            Flow::Overflow => ("up", "after"),
            Flow::Underflow => ("down", "before"),
        };
        match self {
            Self::Inter(from, to) => format!("from a {from} array {way} to a {to} array"),
            Self::Intra(region) => format!("from one field of a {region} struct {way} to another"),
            Self::Non(region) => format!("from a {region} array to the byte {side} it"),
        }
    }
}

fn pair(
    code: &mut Code,
    region: Region,
    [first, second]: [&str; 2],
) -> (&'static str, Option<&'static str>) {
    code.top(format!(
        "struct pair {{
            _Alignas(8) char {first}[8];
            char {second}[8];
        }};"
    ));
    let definition = "struct pair pair = {{0}, {0}};";
    match region {
        Region::Stack => code.main(definition),
        Region::Global => code.top(definition),
        Region::Heap => {
            code.main(
                "struct pair *pair = malloc(sizeof *pair);
                memset(pair, 0, sizeof *pair);
                published = pair;",
            );
            return ("pair->origin", Some("pair->target"));
        }
    };
    code.main("published = &pair;");
    ("pair.origin", Some("pair.target"))
}

impl Objects {
    /// Code that sets `distance` from the origin to the target, and gives up if the target lies
    /// the other way. `negated` tests the negated distance.
    pub(super) fn aim(&self, flow: Flow, negated: bool) -> Code {
        let mut code = self.code.clone();
        let Some(target) = self.target else {
            code.main(match flow {
                Flow::Overflow => "distance = 8;",
                Flow::Underflow => "distance = -1;",
            });
            return code;
        };
        code.main(format!(
            "distance = ADDRESS({target}) - ADDRESS({});",
            self.origin
        ));
        let wrong_way = match (flow, negated) {
            (Flow::Overflow, false) => "distance < 0",
            (Flow::Overflow, true) => "-distance > 0",
            (Flow::Underflow, false) => "distance > 0",
            (Flow::Underflow, true) => "-distance < 0",
        };
        code.give_up_if(wrong_way, "the target lies the other way");
        code
    }

    /// Gives up if a walk to the target would run over the counters that steer it.
    pub(super) fn need_clear_path(&self, code: &mut Code, flow: Flow) {
        if let Some(target) = self.target {
            let (low, high) = match flow {
                Flow::Overflow => (self.origin, target),
                Flow::Underflow => (target, self.origin),
            };
            let blocked = format!("BETWEEN({low}, &distance, {high})");
            code.give_up_if(&blocked, "our counters lie in the way");
        }
    }

    /// How many bytes the target has.
    pub(super) fn target_size(&self) -> &'static str {
        if self.target.is_some() { "8" } else { "1" }
    }
}
