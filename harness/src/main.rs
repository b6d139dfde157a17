fn main() -> std::process::ExitCode {
    usurp::cli::main()
}
