//! The fuzz targets, on some of their seeds and on all that they once found. `tests/fuzz/run` searches for more.

use std::fs;

use adp_parsers::TARGETS;
use adp_tests::repo;

/// A target whose seeds are all refused would try nothing but the first check.
#[test]
fn each_target_accepts_a_seed_and_refuses_noise() {
    for target in TARGETS {
        assert!((target.seeds)().iter().any(|seed| (target.run)(seed)), "{} accepts no seed", target.name);
        assert!(!(target.run)(&[0xfe; 64]), "{} accepts noise", target.name);
    }
}

#[test]
fn no_finding_comes_back() {
    let entries = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for folder in entries(repo("tests/fuzz/findings")) {
        let target = TARGETS.iter().find(|target| folder.ends_with(target.name)).unwrap();
        for finding in entries(folder) {
            println!("{}", finding.display());
            (target.run)(&fs::read(finding).unwrap());
        }
    }
}
