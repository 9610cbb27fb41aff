//! Publishes to NATS, and finds out what became of the message.

use std::path::{Path, PathBuf};

use async_nats::client::PublishErrorKind;
use async_nats::{Client, ConnectOptions, Event, HeaderMap, Message, StatusCode, Subscriber};
use futures_util::StreamExt;
use futures_util::future::{Either, select};
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::http::certificates;
use crate::setup::{Address, Setup};
use crate::template::Template;
use crate::{Job, Outcome};

const STREAM_NAMES: &str = "$JS.API.STREAM.NAMES";
/// JetStream's error when it is there and cannot answer for now.
const UNAVAILABLE: u64 = 10008;
const BAD_SUBJECT: &str = "a NATS URL is nats://HOST:PORT/SUBJECT, and a subject is words with dots between them";

pub(crate) struct Nats {
    name: String,
    credentials: (String, Option<String>),
    is_tls: bool,
    ca: Option<PathBuf>,
    pub subject: Template,
}

impl Nats {
    pub fn new(address: &Address, ca: Option<&Path>, setup: &Setup) -> Result<Self, String> {
        let subject = address.rest.strip_prefix('/').ok_or(BAD_SUBJECT)?;
        if subject.split('.').any(|word| word.is_empty() || word.contains(['*', '>', '?'])) {
            return Err(BAD_SUBJECT.into());
        }
        let ca = ca.map(|ca| setup.path(ca)).transpose()?;
        if let Some(ca) = ca.as_ref().filter(|_| !setup.is_review) {
            certificates(ca)?;
        }
        let subject = Template::parse(subject).map_err(|why| format!("in the subject, {why}"))?;
        let is_tls = ca.is_some() || address.server.scheme() == "tls";
        Ok(Self { name: address.name(), credentials: address.credentials(), is_tls, ca, subject })
    }

    pub async fn publish(&self, job: &Job, key: &str, body: Vec<u8>, deadline: Instant) -> Outcome {
        let subject = match self.subject.fill(job, in_subject) {
            Ok(subject) => subject,
            Err(why) => return Outcome::Refused(why),
        };
        let place = format!("{subject} at {}", self.name);
        let prepared = timeout_at(deadline, async {
            let mut link = self.connect().await?;
            let has_stream = link.has_stream(&subject).await?;
            Ok((link, has_stream))
        });
        let (mut link, has_stream) = match prepared.await.unwrap_or_else(|_| Err(LATE.to_owned())) {
            Ok(prepared) => prepared,
            Err(why) => return Outcome::NotSent(format!("cannot publish to {place}: {why}")),
        };
        let sent = timeout_at(deadline, link.send(&subject, key, body, has_stream, &place)).await;
        sent.unwrap_or_else(|_| Err(LATE.to_owned()))
            .unwrap_or_else(|why| Outcome::Unknown(format!("no confirmation from {place}: {why}")))
    }

    async fn connect(&self) -> Result<Link, String> {
        let (sender, troubles) = mpsc::channel(16);
        let mut options = ConnectOptions::new().name("adpc").require_tls(self.is_tls).ignore_discovered_servers();
        options = options.event_callback(move |event| {
            let _ = match event {
                Event::ServerError(error) => sender.try_send(error.to_string()),
                Event::Disconnected => sender.try_send(CLOSED.into()),
                _ => Ok(()),
            };
            async {}
        });
        options = match self.credentials.clone() {
            (user, Some(password)) => options.user_and_password(user, password),
            (token, None) if !token.is_empty() => options.token(token),
            _ => options,
        };
        if let Some(ca) = &self.ca {
            options = options.add_root_certificates(ca.clone());
        }
        let client = options.connect(format!("nats://{}", self.name)).await.map_err(|error| error.to_string())?;
        let inbox = client.new_inbox();
        let replies = client.subscribe(inbox.clone()).await.map_err(|error| error.to_string())?;
        Ok(Link { client, inbox, replies, troubles })
    }
}

const LATE: &str = "the time ran out";
const CLOSED: &str = "the connection was closed";

/// A value as part of one word of a subject.
fn in_subject(value: &str) -> Result<String, String> {
    if value.is_empty() || value.contains(|c: char| c.is_whitespace() || c.is_control() || ".*>".contains(c)) {
        return Err(format!("`{value}` cannot be a word of a subject"));
    }
    Ok(value.to_owned())
}

/// A connection for one message.
struct Link {
    client: Client,
    inbox: String,
    replies: Subscriber,
    /// The server's errors, which come apart from its replies.
    troubles: mpsc::Receiver<String>,
}

impl Link {
    async fn has_stream(&mut self, subject: &str) -> Result<bool, String> {
        let question = json!({ "subject": subject }).to_string();
        let asked = self.client.publish_with_reply(STREAM_NAMES, self.inbox.clone(), question.into()).await;
        asked.map_err(|error| error.to_string())?;
        let answer = match self.hear().await {
            Ok(reply) => parsed(&reply),
            Err(trouble) if forbids(&trouble, STREAM_NAMES) => return Ok(false),
            Err(trouble) => return Err(trouble),
        };
        if answer["error"]["err_code"] == UNAVAILABLE {
            return Err("JetStream is not available".into());
        }
        Ok(answer["streams"].get(0).is_some())
    }

    /// An error leaves the message's fate unknown.
    async fn send(
        &mut self,
        subject: &str,
        key: &str,
        body: Vec<u8>,
        has_stream: bool,
        place: &str,
    ) -> Result<Outcome, String> {
        let mut headers = HeaderMap::new();
        headers.insert("Nats-Msg-Id", key);
        let (client, inbox) = (self.client.clone(), self.inbox.clone());
        match client.publish_with_reply_and_headers(subject.to_owned(), inbox.clone(), headers, body.into()).await {
            Ok(()) => {}
            Err(error) if error.kind() == PublishErrorKind::Send => return Err(error.to_string()),
            Err(error) => return Ok(Outcome::Refused(format!("cannot publish to {place}: {error}"))),
        }
        // The client's flush only empties its buffer. The server works in order, so an answer to a later message shows
        // that it has dealt with this one.
        if !has_stream {
            client.publish(inbox.clone(), "".into()).await.map_err(|error| error.to_string())?;
        }
        let reply = match self.hear().await {
            Ok(reply) => reply,
            Err(trouble) if forbids(&trouble, subject) => return Ok(Outcome::Refused(format!("{place}: {trouble}"))),
            Err(trouble) if forbids(&trouble, &inbox) => return Ok(Outcome::Done(format!("published to {place}"))),
            Err(trouble) => return Err(trouble),
        };
        if reply.status == Some(StatusCode::NO_RESPONDERS) {
            return Ok(Outcome::NotSent(format!("nobody listens to {place}")));
        }
        if has_stream {
            return self.acknowledgement(reply).await;
        }
        // The echo may have overtaken an error, which the client hands over through one more task.
        tokio::task::yield_now().await;
        Ok(match self.troubles.try_recv() {
            Ok(trouble) if forbids(&trouble, subject) => Outcome::Refused(format!("{place}: {trouble}")),
            _ => Outcome::Done(format!("published to {place}")),
        })
    }

    /// Waits for the stream's answer among those of any subscribers.
    async fn acknowledgement(&mut self, mut reply: Message) -> Result<Outcome, String> {
        loop {
            let answer = parsed(&reply);
            if let Some(why) = answer["error"]["description"].as_str() {
                // A plain subscriber may still have had it.
                return Err(format!("the stream did not store it: {why}"));
            }
            if let (Some(stream), Some(number)) = (answer["stream"].as_str(), answer["seq"].as_u64()) {
                let when = if answer["duplicate"] == true { "was already" } else { "is" };
                return Ok(Outcome::Done(format!("it {when} message {number} of the stream {stream}")));
            }
            reply = self.hear().await?;
        }
    }

    async fn hear(&mut self) -> Result<Message, String> {
        match select(self.replies.next(), std::pin::pin!(self.troubles.recv())).await {
            Either::Left((reply, _)) => reply.ok_or_else(|| CLOSED.into()),
            Either::Right((trouble, _)) => Err(trouble.unwrap_or_else(|| CLOSED.into())),
        }
    }
}

fn parsed(reply: &Message) -> Value {
    serde_json::from_slice(&reply.payload).unwrap_or_default()
}

fn forbids(trouble: &str, subject: &str) -> bool {
    trouble.contains(&format!("Permissions Violation for Publish to \"{subject}\""))
}
