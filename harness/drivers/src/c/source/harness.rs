//! A harness for libFuzzer, made of some programs whose data becomes the fuzzer's.

use std::fmt::Write;
use std::path::PathBuf;

use super::plain::{Plain, Style};
use crate::c::api::{Api, Shape};
use crate::c::contracts::{Role, Size};
use crate::c::program::{Argument, Leaf, Place, Program};

/// One byte of each input chooses the program.
const MOST_PROGRAMS: usize = 256;

/// Blocks are freed after the calls, however those end, since the library may use them until then.
const BLOCKS: &str = "\
static void *blocks[256];
static size_t block_count;
#define KEEP(block) (blocks[block_count++] = (void *)(block))
";

pub struct Harness {
    pub text: String,
    pub corpus: Vec<Vec<u8>>,
}

/// The argument that gets the fuzzer's data: the longest whose size is simply that of the data.
fn fuzzed(api: &Api, program: &Program) -> Option<(Place, Vec<u8>)> {
    let touches_files =
        (program.calls.iter()).any(|call| api.functions[call.function].touches_files);
    let takes_any_size = |leaf: &&Leaf<'_>| {
        let is_bytes = leaf
            .parameter
            .ty
            .data()
            .is_none_or(|data| data.element.size() == 1);
        let function = &api.functions[program.calls[leaf.place.call].function];
        let is_plain_length = |length: usize| {
            let counted = Role::Buffer(Size::counted_by(length));
            let is_wide = |shape: &Shape| !matches!(shape, Shape::Integer(own) if own.bytes < 4);
            let buffers = function
                .parameters
                .iter()
                .filter(|own| own.contract.role == counted);
            buffers.count() == 1 && is_wide(&function.parameters[length].ty.shape)
        };
        // A harness is not confined, so its data must not name a file.
        let may_be_path =
            leaf.parameter.contract.role == Role::String || leaf.parameter.ty.shape == Shape::Text;
        is_bytes
            && !(may_be_path && touches_files)
            && leaf.place.field.is_none()
            && match &leaf.parameter.contract.role {
                Role::Buffer(Size::Product {
                    factors,
                    times: 1,
                    extra: 0,
                }) => {
                    matches!(factors[..], [length] if is_plain_length(length))
                }
                role => matches!(
                    role,
                    Role::String | Role::Buffer(Size::Ranged) | Role::Stream
                ),
            }
    };
    let leaves = program.leaves(api);
    let candidates = leaves.iter().filter(takes_any_size);
    let contents = candidates.filter_map(|leaf| Some((leaf.place, leaf.contents()?.data.clone())));
    contents.max_by_key(|(_, data)| data.len())
}

/// Programs that differ only in the fuzzed data share a function. Those that most programs share
/// come first, as these are where the library has most to cover.
pub fn harness(api: &Api, headers: &[PathBuf], programs: &[Program]) -> Harness {
    let mut groups: Vec<(Program, Place, Vec<Vec<u8>>)> = Vec::new();
    for program in programs {
        let Some((place, data)) = fuzzed(api, program) else {
            continue;
        };
        let mut outline = program.with(place, Argument::Bytes(Default::default()));
        outline.fit(api);
        match groups
            .iter_mut()
            .find(|(known, at, _)| *known == outline && *at == place)
        {
            Some((.., inputs)) => inputs.push(data),
            None => groups.push((outline, place, vec![data])),
        }
    }
    groups
        .sort_by_key(|(outline, _, inputs)| (std::cmp::Reverse(inputs.len()), outline.calls.len()));
    groups.truncate(MOST_PROGRAMS);

    let mut plain = Plain::new(api);
    let (mut functions, mut table, mut corpus) = (String::new(), String::new(), Vec::new());
    for (index, (outline, place, inputs)) in groups.iter().enumerate() {
        let style = Style {
            fuzzed: Some(*place),
            ..Style::default()
        };
        plain.write(outline, style);
        let body = plain.body();
        _ = write!(
            functions,
            "\nstatic int calls_{index}(const uint8_t *data, size_t size) {{\n{body}}}\n"
        );
        _ = writeln!(table, "    calls_{index},");
        corpus.extend(
            inputs
                .iter()
                .map(|data| [&[index as u8], &data[..]].concat()),
        );
    }
    let (linkage, call) = if api.cpp {
        (
            "extern \"C\" ",
            "try { chosen(data + 1, size - 1); } catch (...) {}",
        )
    } else {
        ("", "chosen(data + 1, size - 1);")
    };
    let text = format!(
        "{}\n{BLOCKS}{functions}
static int (*const programs[])(const uint8_t *, size_t) = {{\n{table}}};

/* Not every result is freed, so leaks prove nothing. */
{linkage}const char *__asan_default_options(void) {{ return \"detect_leaks=0\"; }}

/* The first byte chooses the calls, and the rest is their data. */
{linkage}int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {{
    if (size == 0) return 0;
    int (*chosen)(const uint8_t *, size_t) = programs[data[0] % (sizeof programs / sizeof *programs)];
    {call}
    while (block_count) free(blocks[--block_count]);
    return 0;
}}
",
        plain.preamble(headers)
    );
    Harness { text, corpus }
}
