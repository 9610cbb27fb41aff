//! One WebSocket's worth of parameters.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Mutex;
use std::time::Instant;

use adp_link::is_quiet;
use jiff::Timestamp;
use serde_json::{Map, Value as Json, json};
use tungstenite::{Error, Message};

use super::Wishes;
use super::http::{Http, Socket, words};
use super::names::Names;
use super::values::{self, Channels, Column};
use crate::News;
use crate::outlet::{Outlet, lock};
use crate::tcp::PATIENCE;

/// So many channels that cannot be read are named at a time.
const NAMED: usize = 20;
const PROCESSOR: u64 = 1;
const PARAMETERS: u64 = 2;

pub fn follow(
    http: &Http,
    instance: &str,
    processor: &str,
    wishes: &Mutex<Wishes>,
    outlet: &Outlet,
) -> Result<(), String> {
    let mut socket = http.socket()?;
    // A subscription to parameters only falls silent when its processor stops.
    let place = json!({"instance": instance, "processor": processor});
    send(&mut socket, json!({"type": "processors", "id": PROCESSOR, "options": place}))?;
    let mut own = Subscription::new(lock(wishes).clone(), outlet);
    let (mut names, mut heard, mut is_asked, mut is_first) = (None, Instant::now(), false, true);
    while outlet.is_open() {
        // A change goes to the same call, so that no value is missed or doubled. That needs the call's number.
        if std::mem::take(&mut is_first) || own.call.is_some() && lock(wishes).are_new {
            own.wishes = {
                let mut wishes = lock(wishes);
                wishes.are_new = false;
                wishes.clone()
            };
            if names.is_none() && own.wishes.names.iter().any(|name| !name.starts_with('/')) {
                names = Some(Names::fetch(http, instance)?);
            }
            let request = own.request(names.as_ref().unwrap_or(&Names::default()), place.clone());
            send(&mut socket, request)?;
            heard = Instant::now();
        }
        match socket.read() {
            Ok(message) => {
                if let Message::Text(text) = message {
                    own.take(
                        &serde_json::from_str(&text).map_err(|error| format!("it is not Yamcs's JSON: {error}"))?,
                    )?;
                }
                (heard, is_asked) = (Instant::now(), false);
            }
            Err(Error::Io(error)) if is_quiet(&error) => match heard.elapsed() {
                silence if silence > 3 * PATIENCE => return Err("Yamcs has stopped answering".into()),
                silence if silence > PATIENCE && !std::mem::replace(&mut is_asked, true) => {
                    socket.send(Message::Ping(Default::default())).map_err(lost)?;
                }
                _ => {}
            },
            Err(error) => return Err(lost(error)),
        }
    }
    socket.close(None).map_err(lost)
}

fn lost(error: Error) -> String {
    format!("the connection was lost: {error}")
}

fn send(socket: &mut Socket, message: Json) -> Result<(), String> {
    socket.send(Message::text(message.to_string())).map_err(lost)
}

struct Subscription<'a> {
    wishes: Wishes,
    outlet: &'a Outlet,
    call: Option<u64>,
    /// The names that mean each path.
    paths: BTreeMap<String, Vec<String>>,
    /// The path of each number, and what Yamcs says of it.
    numbered: HashMap<u64, (String, Json)>,
    columns: HashMap<u64, Vec<Column>>,
    /// The names whose trouble has been said.
    refused: HashSet<String>,
    refusals: Vec<String>,
}

impl<'a> Subscription<'a> {
    fn new(wishes: Wishes, outlet: &'a Outlet) -> Self {
        let (paths, numbered, columns, refused, refusals) = Default::default();
        Self { wishes, outlet, call: None, paths, numbered, columns, refused, refusals }
    }

    fn request(&mut self, names: &Names, mut options: Json) -> Json {
        self.paths.clear();
        self.refused.clear();
        for name in self.wishes.names.clone() {
            match names.qualified(name.trim()) {
                Ok(path) => self.paths.entry(path).or_default().push(name),
                Err(cause) => self.refuse(&name, &cause),
            }
        }
        self.paths.values_mut().for_each(|names| {
            names.sort();
            names.dedup();
        });
        self.bind();
        options["id"] = self.paths.keys().map(|path| json!({"name": path})).collect();
        // A cached value is old, and has come already if this is a second connection.
        for (option, value) in [("abortOnInvalid", false), ("sendFromCache", false), ("updateOnExpiration", true)] {
            options[option] = value.into();
        }
        json!({"type": "parameters", "id": PARAMETERS, "call": self.call.unwrap_or(0), "options": options})
    }

    fn refuse(&mut self, name: &str, cause: &str) {
        if self.refused.insert(name.into()) {
            self.refusals.push(format!("`{name}` is not read: {cause}"));
        }
    }

    fn bind(&mut self) {
        let (channels, mut refusals) = (Channels::new(&self.wishes.policies), Vec::new());
        self.columns.clear();
        for (number, (path, info)) in &self.numbered {
            for name in self.paths.get(path).into_iter().flatten() {
                match channels.column(name, info) {
                    Ok(column) => self.columns.entry(*number).or_default().push(column),
                    Err(cause) => refusals.push((name.clone(), cause)),
                }
            }
        }
        refusals.sort();
        refusals.iter().for_each(|(name, cause)| self.refuse(name, cause));
    }

    fn take(&mut self, message: &Json) -> Result<(), String> {
        let data = &message["data"];
        match message["type"].as_str() {
            Some("reply") if !data["exception"].is_null() => {
                return Err(format!("Yamcs refused{}", words(&data["exception"])));
            }
            Some("reply") if data["replyTo"] == PARAMETERS => {
                self.call = message["call"].as_u64();
                self.outlet.up();
            }
            Some("processors") if data["state"].as_str().is_some_and(|state| state != "RUNNING") => {
                return Err("the processor is not running".into());
            }
            // Yamcs closes the connection rather than drop one of these, so their numbers need no check.
            Some("parameters") => {
                self.learn(data);
                let lines = self.lines(data["values"].as_array().map_or(&[], Vec::as_slice));
                self.outlet.live(lines, false);
            }
            _ => {}
        }
        let unnamed = self.refusals.len().saturating_sub(NAMED);
        self.refusals.drain(..).take(NAMED).for_each(|refusal| self.outlet.say(News::Fault(refusal)));
        if unnamed > 0 {
            self.outlet.say(News::Fault(format!("and {unnamed} more are not read")));
        }
        Ok(())
    }

    fn learn(&mut self, data: &Json) {
        for id in data["invalid"].as_array().into_iter().flatten() {
            for name in id["name"].as_str().and_then(|path| self.paths.get(path)).cloned().unwrap_or_default() {
                self.refuse(&name, &format!("Yamcs has no {}, or does not let this user read it", id["name"]));
            }
        }
        if let Some(mapping) = data["mapping"].as_object() {
            self.numbered.extend(mapping.iter().filter_map(|(number, id)| {
                Some((number.parse().ok()?, (id["name"].as_str()?.into(), data["info"][number].clone())))
            }));
            self.numbered.retain(|_, (path, _)| self.paths.contains_key(path));
            self.bind();
        }
    }

    /// A line for each time, and a further one where a parameter has two values at that time.
    fn lines(&mut self, values: &[Json]) -> Vec<u8> {
        let (mut rows, mut refusals) = (BTreeMap::<Timestamp, Vec<Map<_, _>>>::new(), Vec::new());
        for value in values {
            for column in value["numericId"].as_u64().and_then(|number| self.columns.get(&number)).into_iter().flatten()
            {
                let time = values::time(value).ok_or("it came without a time".to_owned());
                match time.and_then(|time| Ok((rows.entry(time).or_default(), column.cell(value)?))) {
                    Ok((rows, cell)) => {
                        let free = rows.iter().position(|row| !row.contains_key(&column.key)).unwrap_or(rows.len());
                        rows.resize_with(rows.len().max(free + 1), Map::new);
                        rows[free].insert(column.key.clone(), cell);
                    }
                    Err(cause) => refusals.push((column.name.clone(), cause)),
                }
            }
        }
        refusals.iter().for_each(|(name, cause)| self.refuse(name, cause));
        let mut lines = Vec::new();
        for (time, rows) in rows {
            for mut row in rows {
                row.insert("time".into(), time.to_string().into());
                lines.extend(format!("{}\n", Json::from(row)).as_bytes());
            }
        }
        lines
    }
}
