//! Builds a recipe once more, for the fast tier.

use std::fs::File;
use std::path::Path;

use itertools::Itertools;
use object::{Object, ObjectSection, ReadCache};
use ucsan_model::FastProgram;
use ucsan_pass::{Entries, Purpose};
use ucsan_runtime::abi::fast::CONSTANT_SECTION;

use crate::builder::Builder;
use crate::error::{Error, InternalError};
use crate::image;
use crate::recipe::Recipe;

/// Builds what is not cached. With `internal_entries`, runs can also start at functions that are
/// `static` or `inline`, which takes longer to compile.
///
/// There is none for Rust, or for a recipe that names an executable in place of its sources.
pub fn build_fast(
    builder: &Builder<'_>,
    recipe: &Recipe,
    internal_entries: bool,
) -> Result<Option<FastProgram>, Error> {
    if recipe.has_rust() || recipe.sources.iter().any(|path| image::is_executable(path)) {
        return Ok(None);
    }
    let entries = if internal_entries {
        Entries::All
    } else {
        Entries::Exported
    };
    let counting = builder.build_for(Purpose::Fuzz(entries), recipe)?;
    let comparing = builder.build_for(Purpose::Compare(entries), recipe)?;
    Ok(Some(FastProgram {
        constants: read_constants(&comparing.executable)?,
        counting: counting.executable,
        comparing: comparing.executable,
    }))
}

fn read_constants(executable: &Path) -> Result<Vec<Vec<u8>>, Error> {
    let file = ReadCache::new(File::open(executable).map_err(Error::reading(executable))?);
    let file = object::File::parse(&file).map_err(InternalError::ReadObject)?;
    let mut rest = match file.section_by_name(CONSTANT_SECTION) {
        Some(section) => section.data().map_err(InternalError::ReadObject)?,
        None => &[],
    };
    let constants = std::iter::from_fn(|| {
        let length = usize::from(*rest.split_off_first()?);
        rest.split_off(..length)
    });
    Ok(constants.unique().map(<[u8]>::to_vec).collect())
}
