fn main() -> std::process::ExitCode {
    cargo_ucsan::ko_clang::main()
}
