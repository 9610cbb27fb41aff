//! Prints simulated runs of an attitude control system: without arguments, `policies/recordings/attitude_simulated.csv`.

use std::process::ExitCode;

use adp_tests::attitude;

fn chosen(words: &[&str]) -> Option<String> {
    Some(match words {
        [] => attitude::recording(),
        ["training"] => attitude::training(),
        ["runs", seed, count] => attitude::runs(
            seed.parse().ok()?,
            (0..attitude::CLASSES.len()).cycle().take(count.parse::<u16>().ok()?.into()),
        ),
        _ => return None,
    })
}

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let Some(text) = chosen(&words.iter().map(String::as_str).collect::<Vec<_>>()) else {
        eprintln!("usage: simulate-attitude [training | runs SEED COUNT]");
        return ExitCode::from(2);
    };
    print!("{text}");
    ExitCode::SUCCESS
}
