//! The products of a compilation database, which has no links, from where its objects go.

use std::path::Path;

use ucsan_model::Skipped;

use super::Project;
use super::product::{Kind, Product};
use crate::database::Database;
use crate::error::{Error, InputError};
use crate::files;

pub(super) fn read(path: &Path) -> Result<Project, Error> {
    let mut database = Database::read(path)?;
    if database.entries.is_empty() {
        database.check(path)?;
        return Err(InputError::NoSources.into());
    }
    let mut project = Project::default();
    project.note_other_languages(&database.other_languages);
    for (file, cause) in database.broken {
        let reason = format!("its command {cause}");
        (project.failed).push(Skipped::new(file.display().to_string(), reason));
    }
    let mut folders = Vec::new();
    for entry in database.entries {
        let Some((folder, name, kind)) = entry.object.ancestors().find_map(target) else {
            folders.push(None);
            project.add_loose([entry.command]);
            continue;
        };
        let folder = Some(folder.to_owned());
        match folders.iter().position(|own| *own == folder) {
            Some(at) => project.products[at].commands.push(entry.command),
            None => {
                folders.push(folder);
                (project.products).push(Product::new(name, kind, vec![entry.command]));
            }
        }
    }
    Ok(project)
}

/// CMake keeps a target's objects in `CMakeFiles/TARGET.dir`, and Meson in `OUTPUT.p`.
fn target(folder: &Path) -> Option<(&Path, String, Kind)> {
    let name = files::name(folder);
    if let Some(name) = name.strip_suffix(".dir")
        && folder.parent()?.ends_with("CMakeFiles")
    {
        return Some((folder, name.into(), Kind::Target));
    }
    let name = name.strip_suffix(".p")?;
    let is_library = name.split('.').skip(1).any(|end| matches!(end, "a" | "so"));
    let kind = if is_library {
        Kind::Library
    } else {
        Kind::Executable
    };
    Some((folder, name.into(), kind))
}
