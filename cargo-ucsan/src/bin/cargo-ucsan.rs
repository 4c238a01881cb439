fn main() -> std::process::ExitCode {
    cargo_ucsan::ucsan::main()
}
