//! The firmware in QEMU. `tests/board/run` builds it and runs these, which fail if it or QEMU is not there.

mod live;
mod machine;
mod replay;

fn shell() -> adp_tests::command::Shell {
    adp_tests::command::Shell::new(env!("CARGO_BIN_EXE_adpc-under-test"))
}

fn emulator() -> adp_qemu::Emulator {
    adp_qemu::Emulator::find(None, None).unwrap_or_else(|error| panic!("{error}"))
}
