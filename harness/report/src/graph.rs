//! Draws the objects of an input and the pointers between them, as SVG.

use std::fmt::{self, Write};

use super::html::Escaped;
use ucsan_model::Object;

/// In pixels.
const ROW: usize = 18;
const CHARACTER: f64 = 7.3;
const PADDING: usize = 8;
const GAP: usize = 48;
const TEXT_LIMIT: usize = 44;

#[derive(Clone, Copy, Default)]
struct Frame {
    column: usize,
    top: usize,
}

fn rows(node: &Object) -> impl Iterator<Item = String> {
    let fields = node
        .fields
        .iter()
        .map(|field| match (field.target, &*field.name) {
            (Some(_), name) => name.to_owned(),
            (None, "") => field.value.clone(),
            (None, name) => format!("{name} = {}", field.value),
        });
    std::iter::once(node.name.clone()).chain(fields).map(|row| {
        match row.chars().count() > TEXT_LIMIT {
            true => row.chars().take(TEXT_LIMIT - 1).chain(['…']).collect(),
            false => row,
        }
    })
}

/// Each object stands one column to the right of the first that points to it.
pub(super) fn draw(out: &mut String, nodes: &[Object]) -> fmt::Result {
    if nodes.len() < 2 {
        return Ok(());
    }
    let mut frames = vec![None::<Frame>; nodes.len()];
    // The width of each column, and the first free height in it.
    let mut columns = Vec::<(usize, usize)>::new();
    for (index, node) in nodes.iter().enumerate() {
        let mut frame = frames[index].unwrap_or_default();
        columns.resize(columns.len().max(frame.column + 1), (0, 0));
        let (width, free) = &mut columns[frame.column];
        let longest = rows(node).map(|row| row.chars().count()).max().unwrap_or(0);
        *width = (*width).max((longest as f64 * CHARACTER) as usize + 2 * PADDING);
        frame.top = frame.top.max(*free);
        *free = frame.top + (node.fields.len() + 1) * ROW + 2 * PADDING;
        frames[index] = Some(frame);
        for target in node.fields.iter().filter_map(|field| field.target) {
            if let Some(slot @ None) = frames.get_mut(target) {
                *slot = Some(Frame {
                    column: frame.column + 1,
                    ..frame
                });
            }
        }
    }
    let left = |column: usize| -> usize {
        columns[..column]
            .iter()
            .map(|(width, _)| width + GAP)
            .sum::<usize>()
            + 1
    };
    let height = columns.iter().map(|&(_, free)| free).max().unwrap_or(0);
    write!(
        out,
        "<div class=\"wide\"><svg role=\"img\" aria-label=\"the objects of the input\" \
         width=\"{}\" height=\"{height}\">",
        left(columns.len())
    )?;
    for (node, frame) in nodes.iter().zip(frames.iter().flatten()) {
        let (x, y, width) = (left(frame.column), frame.top + 1, columns[frame.column].0);
        let height = (node.fields.len() + 1) * ROW + PADDING;
        write!(
            out,
            "<rect x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" rx=\"4\"/>"
        )?;
        for (row, text) in rows(node).enumerate() {
            let class = if row == 0 { "title" } else { "field" };
            let (x, y) = (x + PADDING, y + (row + 1) * ROW - 1);
            write!(
                out,
                "<text class=\"{class}\" x=\"{x}\" y=\"{y}\">{}</text>",
                Escaped(text)
            )?;
        }
        for (row, field) in (2..).zip(&node.fields) {
            let Some(to) = field.target.and_then(|target| *frames.get(target)?) else {
                continue;
            };
            let (x1, y1, y2) = (x + width, y + row * ROW - 5, to.top + ROW - 4);
            // An arrow that leads back, or to its own object, arrives from the right.
            let (x2, bend, barb) = match to.column > frame.column {
                true => (left(to.column), left(to.column) - GAP / 2, -6),
                false => (left(to.column) + columns[to.column].0, x1 + GAP / 2, 6),
            };
            write!(
                out,
                "<path d=\"M{x1} {y1}C{} {y1} {bend} {y2} {x2} {y2}m{barb} -4L{x2} {y2}l{barb} 4\"/>",
                x1 + GAP / 2
            )?;
        }
    }
    writeln!(out, "</svg></div>")
}
