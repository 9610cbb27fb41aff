//! `adpc` again, because Cargo builds only a package's own binaries for its tests.

fn main() -> std::process::ExitCode {
    adpc::main()
}
