//! What a build without the feature `lab` lacks.

use std::path::Path;
use std::process::{Command, Output};

fn check(access: &str) -> Output {
    let (folder, board) = (Path::new(env!("CARGO_TARGET_TMPDIR")).join("flight"), env!("CARGO_MANIFEST_DIR"));
    let manifest = format!(
        "[package]\nname = 'flight'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
         [dependencies]\nadp-board.path = '{board}'\n"
    );
    let source = format!("#![no_std]\npub const ACCESS: adp_board::Access = adp_board::Access::{access};\n");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    std::fs::write(folder.join("lib.rs"), source).unwrap();
    std::fs::copy(Path::new(board).join("../../Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    Command::new(env!("CARGO"))
        .args(["check", "--offline", "--target-dir", "target"])
        .current_dir(folder)
        .output()
        .unwrap()
}

#[test]
#[ignore = "it builds the crate again; .ci/run runs it"]
fn a_flight_build_without_a_key_does_not_compile() {
    let keyed = check("Keyed(adp_board::keys::Keys { public: [1; 32], command: [2; 32] })");
    assert!(keyed.status.success(), "{}", String::from_utf8_lossy(&keyed.stderr));
    let open = check("Open");
    assert!(!open.status.success() && String::from_utf8_lossy(&open.stderr).contains("E0599"));
}
