//! The flags that name code through its build: a cargo project or a compilation database.

use std::path::{Path, PathBuf};

use ucsan_build::{Recipe, Selection};

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Project")]
pub struct ProjectFlags {
    /// A package of the cargo project, or one that it depends on
    #[arg(short, long = "package", value_name = "NAME[@VERSION]")]
    packages: Vec<String>,
    /// Every member of the workspace
    #[arg(long)]
    workspace: bool,
    /// The project's Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Features to turn on
    #[arg(short = 'F', long, value_name = "LIST")]
    features: Vec<String>,
    /// Turn on all features
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
    /// Fail if Cargo.lock is missing or out of date
    #[arg(long)]
    locked: bool,
    /// Do not use the network
    #[arg(long)]
    offline: bool,
    /// A compile_commands.json, or its folder, for a project that cargo does not build
    #[arg(long, value_name = "FILE", conflicts_with_all = ["packages", "workspace", "manifest_path"])]
    compile_commands: Option<PathBuf>,
}

impl ProjectFlags {
    /// Whether a cargo project is asked for.
    pub fn names_packages(&self) -> bool {
        !self.packages.is_empty() || self.workspace || self.manifest_path.is_some()
    }

    pub fn selection(&self) -> Selection {
        Selection {
            manifest_path: self.manifest_path.clone(),
            packages: self.packages.clone(),
            workspace: self.workspace,
            features: self.features.clone(),
            all_features: self.all_features,
            no_default_features: self.no_default_features,
            locked: self.locked,
            offline: self.offline,
        }
    }

    /// The recipe for `--compile-commands`, if that is given. `folder` is the working folder.
    pub fn database(&self, folder: &Path) -> Option<Recipe> {
        let mut path = folder.join(self.compile_commands.as_ref()?);
        if path.is_dir() {
            path.push("compile_commands.json");
        }
        Some(Recipe {
            // The build reports a database that cannot be read.
            interface: ucsan_build::public_folders(&path).unwrap_or_default(),
            databases: vec![path],
            ..Recipe::new(folder, None::<&Path>)
        })
    }
}
