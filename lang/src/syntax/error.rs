//! Says what the parser expected, in a policy writer's words.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::Rule;
use crate::diagnostic::{Code, Diagnostic};
use crate::{FileId, Span};

const DECLARATIONS: &[&str] = &[
    "channel",
    "const",
    "signal",
    "enum",
    "action",
    "limit",
    "rule",
    "import",
    "fn",
    "template",
    "use",
    "for",
    "packet",
    "unit",
    "spacecraft",
    "test",
    "model",
    "override",
    "assert",
    "allow",
    "cases",
];
const SEVERITIES: &[&str] = &["watch", "warning", "distress", "critical", "severe"];

/// What other languages and word processors write, and what a policy says instead.
const HABITS: &[(&str, &str)] = &[
    ("&&", "and"),
    ("||", "or"),
    ("=>", ">="),
    ("=<", "<="),
    ("≥", ">="),
    ("≤", "<="),
    ("≠", "!="),
    ("−", "-"),
    ("–", "-"),
    ("×", "*"),
    ("!", "not "),
    ("=", "=="),
    ("#", "//"),
    (";", ""),
];

/// How to name a rule in a message, and the keywords that it stands for.
fn expectation(rule: Rule) -> (String, Vec<String>) {
    let words = |words: &[&str]| words.iter().map(|word| (*word).to_owned()).collect();
    let phrase = match rule {
        Rule::next_declaration
        | Rule::CHANNEL
        | Rule::CONST
        | Rule::SIGNAL
        | Rule::ENUM
        | Rule::ACTION
        | Rule::LIMIT
        | Rule::RULE
        | Rule::IMPORT
        | Rule::FN
        | Rule::TEMPLATE
        | Rule::USE
        | Rule::PACKET
        | Rule::UNIT
        | Rule::SPACECRAFT
        | Rule::TEST
        | Rule::MODEL
        | Rule::CASES
        | Rule::OVERRIDE
        | Rule::ASSERT
        | Rule::EOI => return ("a declaration".into(), words(DECLARATIONS)),
        Rule::severity => return ("a severity".into(), words(SEVERITIES)),
        Rule::block => return ("`when`".into(), words(&["when", "otherwise"])),
        Rule::expr
        | Rule::sum
        | Rule::argument
        | Rule::number
        | Rule::quantity
        | Rule::truth
        | Rule::NOT
        | Rule::NEGATIVE
        | Rule::named
        | Rule::group
        | Rule::plain
        | Rule::IF
        | Rule::list
        | Rule::text
        | Rule::entry => "a value",
        Rule::PLUS
        | Rule::MINUS
        | Rule::TIMES
        | Rule::OVER
        | Rule::AND
        | Rule::OR
        | Rule::among
        | Rule::FOLLOWED
        | Rule::SINCE
        | Rule::DOT => "an operator",
        Rule::comparison => "a comparison",
        Rule::name | Rule::variant | Rule::parameter => "a name",
        Rule::unit => "a type or unit",
        Rule::string => "a name in double quotes",
        Rule::title => "a title in double quotes",
        Rule::reason => "a reason in double quotes",
        Rule::words => "advice in double quotes",
        Rule::OPEN | Rule::arguments => "`(`",
        Rule::CLOSE => "`)`",
        Rule::OPEN_BRACE => "`{`",
        Rule::CLOSE_BRACE => "`}`",
        Rule::OPEN_SQUARE => "`[`",
        Rule::CLOSE_SQUARE => "`]`",
        Rule::ARROW => "`->`",
        Rule::TIMES_WORD => "`times`",
        Rule::outcome => "a severity or another event",
        Rule::input => "a sample or an order",
        Rule::control => {
            return ("another line of a monitor".into(), words(&["latch", "shadow", "disabled", "inhibited"]));
        }
        Rule::safeguard => {
            return ("a safeguard".into(), words(&["requires", "cooldown", "conflicts", "priority", "irreversible"]));
        }
        Rule::inputs => return ("`at`, `from`".into(), words(&["at", "from"])),
        Rule::end => "an operator or the end",
        Rule::COMMA => "`,`",
        Rule::COLON => "`:`",
        Rule::EQUALS => "`=`",
        Rule::DOTS => "`..`",
        keyword => {
            let word = format!("{keyword:?}").to_lowercase().replace('_', " ");
            return (format!("`{word}`"), vec![word]);
        }
    };
    (phrase.into(), Vec::new())
}

/// The parser failed on `text[offset..]`.
pub(super) fn describe(error: &Error<Rule>, text: &str, file: FileId, offset: usize) -> Diagnostic {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let (before, rest) = text.split_at(offset + at);
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let found = match rest.chars().next() {
        Some(first) if is_word(first) => rest.split(|c| !is_word(c)).next().unwrap_or(rest),
        Some(first) => &rest[..first.len_utf8()],
        None => "",
    };
    let found = &found[..found.floor_char_boundary(60)];
    let bytes = |length: usize| Span::new(file, before.len()..before.len() + length);
    let error_here = |length, message: &str| Diagnostic::new(Code::Syntax, bytes(length), message);

    if found == "." && !rest.starts_with("..") {
        let (digit_before, digit_after) =
            (before.ends_with(|c: char| c.is_ascii_digit()), rest[1..].starts_with(|c: char| c.is_ascii_digit()));
        if digit_before != digit_after {
            let fixed = if digit_before { ".0" } else { "0." };
            return error_here(1, "a decimal point needs a digit on each side").fix("add a zero", bytes(1), fixed);
        }
    }
    if matches!(found, "\"" | "'" | "“" | "”" | "„") && before.trim_end().ends_with("from") {
        return error_here(found.len(), "a name goes between two plain double quotes (\"), on one line");
    }
    if rest.starts_with("/(") {
        return error_here(2, "a unit has no brackets").help("divide by each symbol in turn, as in `J/kg/K`");
    }
    if found == "if" && before.trim_end().ends_with(['<', '>', '=', '+', '-', '*', '/']) {
        return error_here(2, "after an operator, an `if` needs brackets").help("write `(if a then b else c)`");
    }

    let rules = match &error.variant {
        ErrorVariant::ParsingError { positives, .. } => positives.as_slice(),
        ErrorVariant::CustomError { .. } => &[],
    };
    let (mut phrases, mut keywords) = (Vec::new(), Vec::new());
    for (phrase, words) in rules.iter().map(|rule| expectation(*rule)) {
        keywords.extend(words);
        if !phrases.contains(&phrase) {
            phrases.push(phrase);
        }
    }
    // After a whole value almost anything could continue it, which is seldom what is missing.
    let after_value = phrases.iter().any(|phrase| phrase == "an operator");
    if phrases.iter().any(|phrase| phrase == "a value") || after_value {
        let mut implied = vec!["`(`", "a name", "a type or unit", "`at most`", "`[`"];
        implied.extend(after_value.then_some(["an operator", "a comparison"]).into_iter().flatten());
        phrases.retain(|phrase| !implied.contains(&phrase.as_str()));
    }
    if rules.contains(&Rule::CHANNEL) || rules.contains(&Rule::next_declaration) {
        phrases.retain(|phrase| phrase != "`for`" && phrase != "`allow`");
    }
    if rules.contains(&Rule::reason) {
        phrases = vec![expectation(Rule::reason).0];
    }
    if rules.contains(&Rule::CALIBRATE) {
        phrases.retain(|phrase| {
            !["`from`", "`every`", "`stale`", "`raw`", "`radix`", "`calibrate`", "`range`", "`valid`", "`allow`"]
                .contains(&phrase.as_str())
        });
        phrases.push("an option of the channel".into());
    }
    if rules.contains(&Rule::PERSIST) {
        phrases = vec!["a severity".into(), "another line of a monitor".into(), "`}`".into()];
    }
    let expected = match phrases.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} or {last}", others.join(", ")),
        None => "something else".into(),
    };
    // What is missing belongs after the last token, not at the start of whatever comes next.
    if found.is_empty()
        || at > 0 && DECLARATIONS.contains(&found) && before.trim_end_matches([' ', '\t']).ends_with('\n')
    {
        let (end, what) = (before.trim_end().len(), if found.is_empty() { "file" } else { "declaration" });
        return Diagnostic::new(
            Code::Syntax,
            Span::new(file, end..end),
            format!("expected {expected}, but the {what} ends"),
        );
    }
    let shown: String = found
        .chars()
        .flat_map(|c| if matches!(c, '"' | '\'' | '\\') { vec![c] } else { c.escape_debug().collect() })
        .collect();
    let diagnostic = error_here(found.len(), &format!("expected {expected}, found `{shown}`"));
    match HABITS.iter().find(|(habit, _)| rest.starts_with(habit)) {
        Some((habit, "")) => diagnostic.fix("remove it", bytes(habit.len()), ""),
        Some((habit, ours)) if *habit != "=" || rules.contains(&Rule::comparison) => {
            diagnostic.fix(format!("write `{}`", ours.trim()), bytes(habit.len()), *ours)
        }
        _ => diagnostic.suggest(bytes(found.len()), found, keywords.iter().map(String::as_str)),
    }
}
