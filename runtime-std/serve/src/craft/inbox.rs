//! The way to a spacecraft's thread. In a busy fleet, switching threads costs more than detection, so this wakes few.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::{self, Thread};
use std::time::Duration;

use adp_sources::News;
use crossbeam_channel::{Receiver, Sender};

use super::Message;

/// The most messages that wait. Past that, sources wait.
const CAPACITY: usize = 16;
/// A thread that will wake within this time anyway is not woken for a few rows.
pub const DOZE: Duration = Duration::from_millis(12);

#[derive(Default)]
struct Bell {
    thread: OnceLock<Thread>,
    is_dozing: AtomicBool,
}

#[derive(Clone)]
pub struct Inbox(Sender<Message>, Arc<Bell>);

/// The thread's own end.
pub struct Mail(Receiver<Message>, Arc<Bell>);

pub fn inbox() -> (Inbox, Mail) {
    let ((sender, receiver), bell) = (crossbeam_channel::bounded(CAPACITY), Arc::<Bell>::default());
    (Inbox(sender, bell.clone()), Mail(receiver, bell))
}

impl Inbox {
    /// Waits so long for room, and tells whether there was any.
    pub fn send(&self, message: Message, patience: Duration) -> bool {
        let can_wait = matches!(&message, Message::News(_, News::Data(arrival)) if !arrival.has_more);
        let is_sent = self.0.send_timeout(message, patience).is_ok();
        if !(can_wait && self.0.len() < CAPACITY / 4 && self.1.is_dozing.load(SeqCst)) {
            self.ring();
        }
        is_sent
    }

    /// Has the thread look around.
    pub fn ring(&self) {
        self.1.thread.get().into_iter().for_each(Thread::unpark);
    }
}

impl Mail {
    /// Waits for a message, or for so long at most.
    pub fn wait(&self, most: Duration) {
        self.1.thread.get_or_init(thread::current);
        self.1.is_dozing.store(most <= DOZE, SeqCst);
        if !most.is_zero() && self.0.is_empty() {
            thread::park_timeout(most);
        }
    }

    pub fn take(&self) -> Option<Message> {
        self.0.try_recv().ok()
    }
}
