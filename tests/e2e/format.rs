//! `adpc fmt`

use adp_compiler::Target;
use adp_lang::Sources;
use adp_runtime::Artefact;
use adp_tests::drive;
use adp_tests::model::generate;

use crate::shell;

const UNTIDY: &str = "// Top.\r\n\r\n\r\n  import   \"std\"\r\nenum Mode{OFF,ON}\r\nchannel x [ 2 ] :V every 1s// first\r\n\
    channel mode:Mode   // second\r\naction cut( rail:int )id 1{cooldown 1 s}\r\n\r\n/// Too high.\r\n\
    for i in 0..1{limit high on x[ i ]{warning>-1 V /* why */ critical>2V\r\n\r\n\r\n// Then act.\r\non critical do cut( i )}}\r\n\
    rule r\r\n{\r\n\twarning when mode in[ON]and\r\n( x[0]-x[1] )*2>1 V\r\n// Last.\r\n}   // End.";

fn format(text: &str) -> String {
    adp_lang::format(&Sources::single("p.adp", text)).unwrap_or_else(|errors| panic!("{text}\n{errors:?}"))
}

#[test]
fn a_file_is_laid_out_and_check_changes_nothing() {
    let shell = shell();
    assert_eq!(shell.write("p.adp", UNTIDY).adpc("fmt --check p.adp").status, 1);
    assert_eq!(shell.read("p.adp"), UNTIDY);
    assert_eq!((shell.adpc("fmt p.adp").status, shell.adpc("fmt --check p.adp").status), (0, 0));
    insta::assert_snapshot!(shell.read("p.adp"));
}

#[test]
fn a_file_with_a_syntax_error_is_left_as_it_is() {
    let (shell, text) = (shell(), "channel  x: V\nrule r { warning when }");
    let outcome = shell.write("p.adp", text).adpc("fmt p.adp");
    assert_eq!((outcome.status, shell.read("p.adp").as_str()), (1, text));
    assert!((outcome.stdout + &outcome.stderr).contains("p.adp:2:23"));
}

#[test]
fn any_layout_keeps_its_comments_and_its_meaning_and_settles_at_once() {
    let gaps =
        [" ", " ", " ", " ", "   ", "\t", "\n", "\r\n\n\n", " /* § */ ", " // §\n", "\n// §\n\n", " /* §\n */\n"];
    for seed in 0..150 {
        let mut random = fastrand::Rng::with_seed(seed);
        let tidy = generate::policy(&mut random).text;
        // A unit must stay beside its number, and `at most` is one word.
        let mut gap = |word: &str| {
            if word.ends_with("at") || word.ends_with(|c: char| c.is_ascii_digit()) {
                " "
            } else {
                gaps[random.usize(..gaps.len())]
            }
        };
        let text: String = tidy.split(' ').flat_map(|word| [word, gap(word)]).collect();
        let once = format(&text);
        assert_eq!(once, format(&once), "seed {seed}");
        assert_eq!(once.matches('§').count(), text.matches('§').count(), "seed {seed}");
        let [before, after] =
            [&text, &once].map(|text| Artefact::from_bytes(&drive::artefact_bytes(text, Target::Ground)).unwrap());
        assert_eq!(before.program().nodes, after.program().nodes, "seed {seed}");
    }
}
