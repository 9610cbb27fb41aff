//! Prints a simulated recording of the lysis motor: without arguments, `policies/recordings/lysis_simulated.csv`.

use std::process::ExitCode;

use adp_tests::lysis;

fn chosen(words: &[&str]) -> Option<String> {
    Some(match words {
        [] => lysis::recording(),
        ["training"] => lysis::training(),
        ["wet", seed] => lysis::wet_hour(seed.parse().ok()?),
        ["dry", seed, volts, wet_seconds] => lysis::dry_run(
            seed.parse().ok()?,
            volts.parse().ok().filter(|volts| (6.0..=12.0).contains(volts))?,
            wet_seconds.parse::<u16>().ok()?.into(),
        ),
        _ => return None,
    })
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let Some(text) = chosen(&words.iter().map(String::as_str).collect::<Vec<_>>()) else {
        eprintln!("usage: simulate-lysis [training | wet SEED | dry SEED VOLTS WET_SECONDS], with VOLTS from 6 to 12");
        return ExitCode::from(2);
    };
    print!("{text}");
    ExitCode::SUCCESS
}
