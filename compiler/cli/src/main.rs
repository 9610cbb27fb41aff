//! `adpc`

fn main() -> std::process::ExitCode {
    adpc::main()
}
