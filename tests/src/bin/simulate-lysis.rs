//! Prints the recording that is kept as `policies/recordings/lysis_simulated.csv`.

fn main() {
    print!("{}", adp_tests::lysis::recording());
}
