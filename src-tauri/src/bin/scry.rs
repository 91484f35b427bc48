fn main() -> std::process::ExitCode {
    scry_cli::main()
}
