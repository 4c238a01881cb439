//! Draws the objects of an input and the pointers between them, as SVG.

use askama::Template;
use ucsan_model::Object;

/// In pixels.
const ROW: usize = 18;
const CHARACTER: f64 = 7.3;
const PADDING: usize = 8;
const GAP: usize = 48;
const TEXT_LIMIT: usize = 44;

#[derive(Template)]
#[template(path = "graph.html")]
pub(crate) struct Graph<'a> {
    objects: &'a [Object],
    /// One for each object, in the same order.
    frames: Vec<Frame>,
    columns: Vec<Column>,
}

#[derive(Clone, Copy, Default)]
struct Frame {
    column: usize,
    top: usize,
}

#[derive(Clone, Copy, Default)]
struct Column {
    width: usize,
    /// The first free height in it.
    bottom: usize,
}

fn rows(object: &Object) -> Vec<String> {
    let mut rows = vec![object.name.clone()];
    for field in &object.fields {
        rows.push(match (field.target, &*field.name) {
            (Some(_), name) => name.to_owned(),
            (None, "") => field.value.clone(),
            (None, name) => format!("{name} = {}", field.value),
        });
    }
    for row in &mut rows {
        if row.chars().count() > TEXT_LIMIT {
            *row = row.chars().take(TEXT_LIMIT - 1).chain(['…']).collect();
        }
    }
    rows
}

impl<'a> Graph<'a> {
    /// Each object stands one column to the right of the first that points to it.
    pub(crate) fn new(objects: &'a [Object]) -> Self {
        let mut frames = vec![None::<Frame>; objects.len()];
        let mut columns = Vec::<Column>::new();
        for (index, object) in objects.iter().enumerate() {
            let frame = frames[index].get_or_insert_default();
            columns.resize(columns.len().max(frame.column + 1), Column::default());
            let column = &mut columns[frame.column];
            let rows = rows(object);
            let longest = rows.iter().map(|row| row.chars().count()).max();
            let width = (longest.unwrap_or(0) as f64 * CHARACTER) as usize + 2 * PADDING;
            column.width = column.width.max(width);
            frame.top = frame.top.max(column.bottom);
            column.bottom = frame.top + rows.len() * ROW + 2 * PADDING;
            let mut beside = *frame;
            beside.column += 1;
            for target in object.fields.iter().filter_map(|field| field.target) {
                if let Some(slot) = frames.get_mut(target) {
                    slot.get_or_insert(beside);
                }
            }
        }
        Self {
            objects,
            frames: frames.into_iter().flatten().collect(),
            columns,
        }
    }

    fn left(&self, column: usize) -> usize {
        let before = self.columns[..column].iter();
        before.map(|column| column.width + GAP).sum::<usize>() + 1
    }

    fn height(&self) -> usize {
        self.columns.iter().map(|one| one.bottom).max().unwrap_or(0)
    }

    /// The SVG path from the pointer in field number `field` of `from`, if its target is drawn.
    fn arrow(&self, from: &Frame, field: usize, target: &Option<usize>) -> Option<String> {
        let to = self.frames.get((*target)?)?;
        let right = |column| self.left(column) + self.columns[column].width;
        let x1 = right(from.column);
        let y1 = from.top + (field + 2) * ROW - 4;
        let y2 = to.top + ROW - 4;
        let out = x1 + GAP / 2;
        // An arrow that leads back, or to its own object, arrives from the right.
        let (x2, bend, barb) = if to.column > from.column {
            (self.left(to.column), self.left(to.column) - GAP / 2, -6)
        } else {
            (right(to.column), out, 6)
        };
        let curve = format!("M{x1} {y1}C{out} {y1} {bend} {y2} {x2} {y2}");
        Some(format!("{curve}m{barb} -4L{x2} {y2}l{barb} 4"))
    }
}
