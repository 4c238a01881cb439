fn main() -> std::process::ExitCode {
    cargo_ucsan::mset::main()
}
