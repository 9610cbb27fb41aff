//! Fails unless `include/adp.h` is what the source gives. `ADP_UPDATE_HEADER=1` rewrites it.

use std::error::Error;
use std::{env, fs};

const HEADER: &str = "include/adp.h";

fn main() -> Result<(), Box<dyn Error>> {
    ["src", "cbindgen.toml", HEADER].iter().for_each(|path| println!("cargo::rerun-if-changed={path}"));
    println!("cargo::rerun-if-env-changed=ADP_UPDATE_HEADER");
    let (config, mut made) = (cbindgen::Config::from_file("cbindgen.toml")?, Vec::new());
    cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate()?.write(&mut made);
    let made = String::from_utf8(made)?;
    if fs::read_to_string(HEADER).is_ok_and(|kept| kept.lines().eq(made.lines())) {
        return Ok(());
    }
    if env::var_os("ADP_UPDATE_HEADER").is_none() {
        return Err(format!("{HEADER} is out of date; build with ADP_UPDATE_HEADER=1").into());
    }
    Ok(fs::write(HEADER, made)?)
}
