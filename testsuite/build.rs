//! Lists the files to embed, so that adding a test takes no registration.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).unwrap_or_default());
    for folder in ["tests", "metadata"] {
        println!("cargo::rerun-if-changed={folder}");
        let mut entries = Vec::new();
        for entry in fs::read_dir(variable("CARGO_MANIFEST_DIR").join(folder))? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            if !name.starts_with('.') && !name.ends_with('~') {
                let path = format!("/{folder}/{name}");
                entries.push(format!(
                    "({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?})))"
                ));
            }
        }
        entries.sort();
        let list = format!("&[{}]", entries.join(",\n"));
        fs::write(variable("OUT_DIR").join(format!("{folder}.rs")), list)?;
    }
    Ok(())
}
