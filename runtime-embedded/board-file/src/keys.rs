//! The file of the keys that go into a firmware. It is apart from the board's file because it is secret.

use serde::Deserialize;

use crate::{Error, from_toml};

/// What `adpc board keygen` writes for a firmware's build.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoardKeys {
    /// The key that checks images, which the board's file repeats.
    #[serde(with = "hex")]
    pub public_key: [u8; 32],
    /// The secret that authenticates commands.
    #[serde(with = "hex")]
    pub command_key: [u8; 32],
}

impl BoardKeys {
    /// Reads the file's text.
    pub fn parse(text: &str) -> Result<Self, Error> {
        from_toml(text)
    }

    /// The file's text.
    pub fn to_text(&self) -> String {
        let [public, command] = [self.public_key, self.command_key].map(hex::encode);
        format!(
            "# Secret. For a firmware's build; it cannot sign a table.\npublic_key = \"{public}\"\ncommand_key = \"{command}\"\n"
        )
    }
}
