//! Tables of text, as Markdown, CSV and JSON.

use adp_runtime::report::csv_cell;
use serde_json::Value as Json;

/// Rows of plain text under a title.
#[derive(Clone, Debug)]
pub struct Table {
    /// What it lists.
    pub title: &'static str,
    /// The name of each column.
    pub columns: &'static [&'static str],
    /// A cell for each column.
    pub rows: Vec<Vec<String>>,
}

/// Any text on one line, with nothing in it that a terminal obeys or that turns the direction of writing.
pub fn one_line(text: &str) -> String {
    let is_gap = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_gap, " ")
}

/// Any text as Markdown that shows just that text, in a paragraph or a cell: no markup, link, mention or formula.
pub fn escaped(text: &str) -> String {
    let (letters, mut out) = (Vec::from_iter(one_line(text).trim().chars()), String::new());
    for (index, &letter) in letters.iter().enumerate() {
        let (before, after) = (&letters[..index], letters.get(index + 1).copied().unwrap_or(' '));
        let follows_word = before.last().is_some_and(|it| it.is_alphanumeric());
        let is_markup = match letter {
            '_' => !(follows_word && after.is_alphanumeric()),
            '<' => !matches!(after, ' ' | '='),
            '>' | '-' | '+' => index == 0,
            '.' | ')' if after == ' ' => index > 0 && before.iter().all(char::is_ascii_digit),
            _ => "\\`*[]|~&$#".contains(letter),
        };
        out.extend(is_markup.then_some('\\').into_iter().chain([letter]));
        // Forges link these even when they are escaped. A word joiner parts them, and shows as nothing.
        let is_link = match letter {
            '@' | '#' => after.is_alphanumeric(),
            ':' => after != ' ',
            'w' | 'W' => after == '.' && before.iter().rev().take_while(|it| it.eq_ignore_ascii_case(&'w')).count() > 1,
            _ => false,
        };
        out.push_str(if is_link && !(letter == ':' && after.is_ascii_digit()) { "&#8288;" } else { "" });
    }
    out
}

impl Table {
    /// Without its title, and without the columns that are empty throughout.
    pub fn markdown(&self) -> String {
        let is_used = |column: &usize| self.rows.iter().any(|row| !row[*column].is_empty());
        let used: Vec<_> = (0..self.columns.len()).filter(is_used).collect();
        let line = |cell: &dyn Fn(usize) -> String| {
            format!("| {} |\n", used.iter().map(|&column| cell(column)).collect::<Vec<_>>().join(" | "))
        };
        let head = line(&|column| self.columns[column].into()) + &"|---".repeat(used.len()) + "|\n";
        self.rows.iter().fold(head, |out, row| out + &line(&|column| escaped(&row[column])))
    }

    /// With a row of names, and safe to open in a spreadsheet.
    pub fn csv(&self) -> String {
        let line = |row: &Vec<String>| row.iter().map(|cell| csv_cell(cell)).collect::<Vec<_>>().join(",") + "\n";
        self.columns.iter().map(|name| key(name)).collect::<Vec<_>>().join(",")
            + "\n"
            + &self.rows.iter().map(line).collect::<String>()
    }

    /// An object for each row.
    pub fn json(&self) -> Json {
        let object = |row: &Vec<String>| Json::from_iter(self.columns.iter().map(|name| key(name)).zip(row.clone()));
        self.rows.iter().map(object).collect()
    }
}

/// A title as a program would spell it.
pub(crate) fn key(name: &str) -> String {
    name.to_lowercase().replace(' ', "_")
}

#[cfg(test)]
mod tests {
    use super::escaped;

    #[test]
    fn markup_is_escaped_and_plain_conditions_stay_readable() {
        assert_eq!(escaped("bus_a < 3 V and b >= 1.5 V"), "bus_a < 3 V and b >= 1.5 V");
        assert_eq!(escaped("a|b\n<img src=x> ![c](d) _e_ `f`"), r"a\|b \<img src=x> !\[c\](d) \_e\_ \`f\`");
        assert_eq!(escaped("> 1. @all #7"), r"\> 1. @&#8288;all \#&#8288;7");
        assert_eq!(escaped("12. http://a www.b"), r"12\. http:&#8288;//a www&#8288;.b");
    }
}
