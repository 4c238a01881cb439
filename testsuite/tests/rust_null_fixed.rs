// The corrected twin of rust_null.rs.
// RUN: --entry read

pub fn read(number: Option<&u32>, strict: bool) -> u32 {
    let pointer = number.map_or(std::ptr::null(), std::ptr::from_ref);
    if pointer.is_null() || strict {
        return 0;
    }
    unsafe { *pointer }
}
