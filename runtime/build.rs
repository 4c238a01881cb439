//! Generates the Rust side of `include/abi.h`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=include");
    bindgen::builder()
        .header("include/abi.h")
        .use_core()
        .layout_tests(false)
        .allowlist_item("(ucsan|UCSAN)_.*")
        .formatter(bindgen::Formatter::None)
        .generate()?
        .write_to_file(out.join("abi.rs"))?;
    Ok(())
}
