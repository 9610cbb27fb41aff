//! New entries as server-sent events. The service only ever puts them in a ring, which a slow client falls out of.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use adp_serve::api::{Control, Entry, Query};
use axum::response::IntoResponse;
use axum::response::sse::{Event, Sse};
use serde::Serialize;
use serde_json::json;
use tokio::sync::broadcast::error::RecvError;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast};
use tokio::time::{Instant, timeout_at};

use crate::answer::{Answer, Refused, blocking};
use crate::guard::User;

const MOST: usize = 32;
const RING: usize = 4096;
const PAGE: u32 = 500;
/// How often a client hears that the stream is alive, and its token is checked again.
const BEAT: Duration = Duration::from_secs(5);

#[derive(Serialize)]
struct News {
    spacecraft: String,
    #[serde(flatten)]
    entry: Entry,
}

pub struct Streams {
    control: Arc<dyn Control>,
    ring: broadcast::Sender<Arc<News>>,
    room: Arc<Semaphore>,
}

impl Streams {
    pub fn new(control: Arc<dyn Control>) -> Self {
        let ring = broadcast::Sender::new(RING);
        let weak = ring.downgrade();
        control.listen(Box::new(move |spacecraft, entry| {
            let Some(ring) = weak.upgrade() else { return false };
            if ring.receiver_count() > 0 {
                _ = ring.send(Arc::new(News { spacecraft: spacecraft.into(), entry: entry.clone() }));
            }
            true
        }));
        Self { control, ring, room: Arc::new(Semaphore::new(MOST)) }
    }

    /// The stream of one spacecraft, from now or `after` an entry; or else of all.
    pub async fn open(&self, spacecraft: Option<String>, after: Option<i64>, user: Option<User>) -> Answer {
        let full = |_| Refused::unavailable(format_args!("{MOST} streams are open, which is the most"));
        let mut client = Client {
            _place: self.room.clone().try_acquire_owned().map_err(full)?,
            control: self.control.clone(),
            // Before the journal is read, so that nothing falls between the two.
            ring: self.ring.subscribe(),
            spacecraft,
            last: 0,
            is_behind: false,
            ready: VecDeque::new(),
            beat: Instant::now() + BEAT,
            user,
        };
        let mut opening = Event::default().comment("open");
        if client.spacecraft.is_some() {
            let newest = client.read(Query { limit: Some(1), folded: true, ..Query::default() }).await?;
            let newest = newest.last().map_or(0, |entry| entry.id);
            client.last = after.map_or(newest, |after| after.min(newest));
            client.is_behind = client.last < newest;
            opening = opening.id(client.last.to_string());
            // That id is from some other journal.
            client.ready.extend(after.filter(|after| *after > newest).map(|_| missed(None)));
        }
        client.ready.push_front(opening);
        let next = async |mut client: Client| Some((Ok::<_, axum::Error>(client.next().await?), client));
        Ok(([("x-accel-buffering", "no")], Sse::new(futures_util::stream::unfold(client, next))).into_response())
    }
}

fn missed(count: Option<u64>) -> Event {
    Event::default().event("missed").data(json!({ "count": count }).to_string())
}

struct Client {
    _place: OwnedSemaphorePermit,
    control: Arc<dyn Control>,
    ring: broadcast::Receiver<Arc<News>>,
    spacecraft: Option<String>,
    /// For one spacecraft: the last entry that was sent, and whether the next ones must come from the journal.
    last: i64,
    is_behind: bool,
    ready: VecDeque<Event>,
    beat: Instant,
    user: Option<User>,
}

impl Client {
    async fn read(&self, query: Query) -> Result<Vec<Entry>, Refused> {
        let (control, name) = (self.control.clone(), self.spacecraft.clone().unwrap_or_default());
        blocking(move || control.entries(&name, &query)).await
    }

    fn queue(&mut self, news: &News) -> Option<()> {
        let event = Event::default().json_data(news).ok()?;
        match &self.spacecraft {
            None => self.ready.push_back(event),
            Some(own) if *own == news.spacecraft && news.entry.id > self.last => {
                self.last = news.entry.id;
                self.ready.push_back(event.id(self.last.to_string()));
            }
            Some(_) => {}
        }
        Some(())
    }

    /// `None` ends the stream, which the client can then resume.
    async fn next(&mut self) -> Option<Event> {
        loop {
            if let Some(event) = self.ready.pop_front() {
                return Some(event);
            }
            if self.beat <= Instant::now() {
                self.beat = Instant::now() + BEAT;
                return match &self.user {
                    Some(user) if user.is_revoked().await => None,
                    _ => Some(Event::default().comment("alive")),
                };
            }
            if self.is_behind {
                let query = Query { after: Some(self.last), limit: Some(PAGE), ..Query::default() };
                let entries = self.read(query).await.ok()?;
                self.is_behind = !entries.is_empty();
                for entry in entries {
                    self.queue(&News { spacecraft: self.spacecraft.clone()?, entry })?;
                }
                continue;
            }
            match timeout_at(self.beat, self.ring.recv()).await {
                Ok(Ok(news)) => self.queue(&news)?,
                Ok(Err(RecvError::Lagged(_))) if self.spacecraft.is_some() => self.is_behind = true,
                Ok(Err(RecvError::Lagged(count))) => return Some(missed(Some(count))),
                Ok(Err(RecvError::Closed)) => return None,
                Err(_) => {}
            }
        }
    }
}
