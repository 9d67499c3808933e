fn main() -> std::process::ExitCode {
    tuirec::main()
}
