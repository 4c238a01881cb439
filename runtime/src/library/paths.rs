//! The functions that act on what a string names.

const TAKING_A_PATH: &str = "open openat creat fopen freopen opendir stat lstat access unlink unlinkat remove rename \
    mkdir rmdir chdir chmod chown link symlink truncate mkstemp dlopen system popen execl execlp execv execve execvp";

/// Whether a function of the C or C++ library takes the path of a file, or a command.
pub fn takes_path(symbol: &str) -> bool {
    let plain = crate::library_name(symbol);
    let is_of_cpp = ["basic_filebuf", "fstream", "filesystem"]
        .iter()
        .any(|part| symbol.contains(part));
    is_of_cpp && symbol.starts_with("_Z")
        || TAKING_A_PATH.split_whitespace().any(|name| name == plain)
}
