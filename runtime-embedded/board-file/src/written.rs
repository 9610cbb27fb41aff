//! The file as it is written, with the place of each value that can be wrong.

use serde::Deserialize;
use toml::Spanned;

use crate::Level;

pub type Text = Spanned<String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Board {
    pub name: Text,
    pub clock: Text,
    pub period: Text,
    #[serde(default)]
    pub features: Vec<Feature>,
    pub public_key: Option<Text>,
    pub healthy: Option<Text>,
    pub memory: Memory,
    #[serde(default)]
    pub log: Log,
    #[serde(default)]
    pub link: Link,
    #[serde(default)]
    pub sensor: Vec<Sensor>,
    #[serde(default)]
    pub input: Vec<Input>,
    #[serde(default)]
    pub output: Vec<Output>,
    #[serde(default)]
    pub action: Vec<Action>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Feature {
    Models,
    Networks,
    Transcendental,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    pub flash: Text,
    pub ram: Text,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Log {
    pub after: Option<Text>,
    #[serde(default)]
    pub continuous: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Link {
    #[serde(default)]
    pub channels: Vec<Text>,
    pub heartbeat: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sensor {
    pub name: Text,
    pub address: Spanned<i64>,
    pub conversion: Option<Text>,
    pub averaging: Option<Spanned<i64>>,
    pub current: Option<Text>,
    pub voltage: Option<Text>,
    pub power: Option<Text>,
    pub alert: Option<Alert>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alert {
    pub output: Text,
    pub level: Level,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub name: Text,
    pub pin: Text,
    pub active: Option<Level>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub name: Text,
    pub pin: Text,
    pub boot: Level,
    pub safe: Option<Level>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: Text,
    pub id: Spanned<u32>,
    #[serde(default)]
    pub drives: Vec<Drive>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Drive {
    pub args: Option<Vec<i64>>,
    pub pulse: Option<Text>,
    pub output: Text,
    pub level: Level,
}
