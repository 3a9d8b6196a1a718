fn main() -> std::process::ExitCode {
    mcp_cli::cli::main()
}
