//! The one sink for events. It stands between a session and its front end, and saves each event as it passes it on,
//! so what the user was told and what the journal holds cannot differ.

use super::write_json_line;
use crate::error::Result;
use crate::event::{Answer, Event, Front, Frontend, Live, Phase, Question};
use serde::Serialize;
use std::fs::File;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub struct Sink {
    front: Front,
    /// There is one thread. The mutex is only for the `Sync` that a front end must have.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Open while a run is under way.
    journal: Option<File>,
    phase: Phase,
    /// An event has nobody to return an error to, so the error waits here for the next entry.
    failure: Option<io::Error>,
}

impl Sink {
    pub fn before(front: Front) -> &'static Sink {
        Box::leak(Box::new(Sink {
            front,
            state: Mutex::default(),
        }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` between runs, when events are only shown.
    pub(super) fn set_journal(&self, journal: Option<File>) {
        *self.state() = State {
            journal,
            ..State::default()
        };
    }

    pub(super) fn phase(&self) -> Phase {
        self.state().phase
    }

    /// Each line is flushed before the next is begun, so that a crash can tear only the last.
    pub(super) fn append(&self, line: &impl Serialize) -> io::Result<()> {
        self.take_failure()?;
        match &self.state().journal {
            Some(journal) => write_json_line(journal, line),
            None => Ok(()),
        }
    }

    pub(super) fn take_failure(&self) -> io::Result<()> {
        self.state().failure.take().map_or(Ok(()), Err)
    }
}

impl Frontend for Sink {
    fn event(&self, event: &Event) {
        // The pieces of a reply are not saved one by one: the journal gets the whole message.
        if let Event::Text { .. } | Event::Reasoning { .. } | Event::Live(Live::Window { .. }) =
            event
        {
            if self.phase().is_users_conversation() {
                self.front.event(event);
            }
            return;
        }
        if let Event::Live(_) = event {
            return self.front.event(event);
        }
        if let Event::Phase { phase } = event {
            self.state().phase = *phase;
        }
        self.front.event(event);
        if let Err(error) = self.append(event) {
            self.state().failure = Some(error);
        }
    }

    fn waiting(&self, waited: Duration) {
        self.front.waiting(waited);
    }

    fn approve(&self, question: &Question) -> Result<Answer> {
        self.front.approve(question)
    }

    fn wants_questions(&self) -> Option<bool> {
        self.front.wants_questions()
    }
}
