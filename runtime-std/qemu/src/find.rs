//! Where QEMU and the firmware are.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use crate::EmulatorError;

const BUILT: &str = "runtime-embedded/firmware/target/thumbv6m-none-eabi/release/adp-emulator";
/// How the firmware's complaints start, which tells it from another port's.
const MARK: &[u8] = b"adp-emulator: ";
const MAX_FIRMWARE_BYTES: u64 = 64 << 20;

/// QEMU, and a firmware for it.
#[derive(Clone, Debug)]
pub struct Emulator {
    pub(crate) qemu: PathBuf,
    firmware: PathBuf,
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from)
}

/// On the path, or where the board suite unpacks it.
fn usual_qemu() -> Option<PathBuf> {
    let cache = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = env::split_paths(&path).chain(cache.map(|it| it.join("adp/qemu/bin")));
    folders.map(|it| it.join(format!("qemu-system-arm{}", env::consts::EXE_SUFFIX))).find(|it| it.is_file())
}

/// Beside this program, or in the source that it was built in. Never from the present folder: by semihosting, a
/// firmware can do whatever its user can.
fn usual_firmware() -> Option<PathBuf> {
    let program = env::current_exe().ok()?;
    let sources = program.ancestors().filter(|it| it.ends_with("target")).filter_map(Path::parent);
    [program.with_file_name("adp-emulator")].into_iter().chain(sources.map(|it| it.join(BUILT))).find(|it| it.is_file())
}

fn check(firmware: &Path) -> Result<(), String> {
    let about = fs::metadata(firmware).map_err(|error| error.to_string())?;
    let bytes = match about.is_file() && about.len() <= MAX_FIRMWARE_BYTES {
        true => fs::read(firmware).map_err(|error| error.to_string())?,
        false => Vec::new(),
    };
    let is_ours = bytes.starts_with(b"\x7fELF\x01") && bytes.windows(MARK.len()).any(|it| it == MARK);
    is_ours.then_some(()).ok_or_else(|| "it is something else".into())
}

impl Emulator {
    /// What is not given comes from `ADP_QEMU` or `ADP_FIRMWARE`, or else from the usual places.
    pub fn find(qemu: Option<PathBuf>, firmware: Option<PathBuf>) -> Result<Self, EmulatorError> {
        let qemu = qemu.or_else(|| variable("ADP_QEMU")).or_else(usual_qemu).ok_or(EmulatorError::NoQemu)?;
        let firmware = firmware.or_else(|| variable("ADP_FIRMWARE")).or_else(usual_firmware);
        let firmware = firmware.ok_or(EmulatorError::NoFirmware)?;
        check(&firmware).map_err(|cause| EmulatorError::Firmware(firmware.clone(), cause))?;
        Ok(Self { qemu, firmware })
    }

    /// QEMU with the machine and the firmware, which is given `argument`. The caller says where the UART goes.
    pub fn command(&self, argument: &str) -> Command {
        let mut command = Command::new(&self.qemu);
        command.args(["-M", "microbit", "-global", "nrf51-soc.sram-size=32768", "-display", "none", "-nodefaults"]);
        command.arg("-semihosting-config").arg(format!("enable=on,target=native,arg={}", argument.replace(',', ",,")));
        command.arg("-kernel").arg(&self.firmware);
        command
    }
}
