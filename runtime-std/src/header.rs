//! A board's table and its numbers as a C header, for the library in `runtime-embedded/ffi`.

use std::collections::BTreeSet;
use std::fmt::Display;

use adp_program::Type;

use crate::Artefact;

/// Why there is no header.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs)]
pub enum HeaderError {
    #[error("the artefact has no table; build it for a board")]
    NoTable,
    #[error("`{0}` cannot start a name in C; choose a prefix of letters, digits and `_` that starts with a letter")]
    Prefix(String),
    #[error("two of the policy's names would both be {0} in C; rename one")]
    Clash(String),
}

struct Writer {
    text: String,
    prefix: String,
    names: BTreeSet<String>,
}

impl Writer {
    /// Defines `PREFIX_NAME`, and gives that. `rest` is all that follows it on the line.
    fn define(&mut self, name: &str, rest: impl Display) -> Result<String, HeaderError> {
        let words: Vec<_> = name.split(|it: char| !it.is_ascii_alphanumeric() && it != '_').collect();
        let name = format!("{}_{}", self.prefix, words.join("_").trim_end_matches('_')).to_ascii_uppercase();
        self.text += &format!("#define {name}{rest}\n");
        if self.names.insert(name.clone()) { Ok(name) } else { Err(HeaderError::Clash(name)) }
    }
}

/// Text that is safe inside a C string or comment, whatever an artefact holds.
fn escaped(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" _.,:[]()%^-/".contains(&byte);
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") }).collect()
}

impl Artefact {
    /// A C header with the table's words, the memory that it needs, and the number of every channel, monitor, action and
    /// variant. Each name starts with `prefix`.
    pub fn c_header(&self, prefix: &str) -> Result<String, HeaderError> {
        let (program, table) = (self.program(), self.table().ok_or(HeaderError::NoTable)?);
        let is_word = prefix.chars().all(|it| it.is_ascii_alphanumeric() || it == '_');
        if !is_word || !prefix.starts_with(|it: char| it.is_ascii_alphabetic()) {
            return Err(HeaderError::Prefix(prefix.into()));
        }
        let (upper, lower) = (prefix.to_ascii_uppercase(), prefix.to_ascii_lowercase());
        let text = format!(
            "/* Made by `adpc header`. Define {upper}_DEFINE_TABLE before including it in one source file. */\n\
             #ifndef {upper}_POLICY_H\n#define {upper}_POLICY_H\n\n#include \"adp.h\"\n\n"
        );
        let mut out = Writer { text, prefix: prefix.into(), names: BTreeSet::new() };
        let described = |ty: &Type| escaped(ty.name(&program.enums));
        out.define("hash", format_args!(" 0x{:016x}ull", program.hash()))?;
        out.define("table_words", format_args!(" {}", table.words().len()))?;
        out.define("memory_words", format_args!(" (ADP_OWN_WORDS + {})", table.memory_words()))?;

        out.text += "\n/* Each channel's number, and an initialiser for an AdpSample of it. */\n";
        out.define("channels", format_args!(" {}", program.channels.len()))?;
        for (index, channel) in program.channels.iter().enumerate() {
            let ty = channel.raw.map_or_else(|| described(&channel.ty), |raw| format!("raw {raw}"));
            let number = out.define(&format!("channel_{}", channel.name), format_args!(" {index} /* {ty} */"))?;
            let (kind, member) = if channel.ty == Type::Int { ("INTEGER", "integer") } else { ("REAL", "real") };
            let sample = format_args!("(x) {{{number}, ADP_SAMPLE_KIND_{kind}, {{.{member} = (x)}}}}");
            out.define(&format!("sample_{}", channel.name), sample)?;
        }
        out.text += "\n";
        out.define("monitors", format_args!(" {}", program.monitors.len()))?;
        for (index, monitor) in program.monitors.iter().enumerate() {
            out.define(&format!("monitor_{}", monitor.name), format_args!(" {index}"))?;
        }
        let names: Vec<_> = program.monitors.iter().map(|it| format!("\"{}\"", escaped(&it.name))).collect();
        out.define("monitor_names", format_args!(" {{{}}}", names.join(", ")))?;
        out.text += "\n";
        for action in &program.actions {
            let parameters = action.parameters.iter().map(described).collect::<Vec<_>>().join(", ");
            out.define(&format!("action_{}", action.name), format_args!(" {}u /* ({parameters}) */", action.id))?;
        }
        for choice in &program.enums {
            for (variant, number) in &choice.variants {
                out.define(&format!("enum_{}_{variant}", choice.name), format_args!(" ({number})"))?;
            }
        }

        let row = |words: &[u32]| words.iter().map(|word| format!(" 0x{word:08x},")).collect::<String>();
        let rows: String = table.words().chunks(8).map(|words| format!("   {}\n", row(words))).collect();
        let array = format!("const uint32_t {lower}_table[{upper}_TABLE_WORDS]");
        Ok(format!(
            "{}\nextern {array};\n#ifdef {upper}_DEFINE_TABLE\n{array} = {{\n{rows}}};\n#endif\n\n#endif\n",
            out.text
        ))
    }
}
