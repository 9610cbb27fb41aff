//! Lays the counter out for the emulator.

fn main() {
    println!("cargo::rerun-if-changed=counter.ld");
    println!("cargo::rustc-link-arg-bin=adp-counter=-T{}/counter.ld", env!("CARGO_MANIFEST_DIR"));
}
