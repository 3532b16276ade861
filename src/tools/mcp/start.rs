//! Starts the servers and fetches their tools. They share one time-out, so that several hung ones do not add up.

use super::listing::Listing;
use super::{Server, Servers, tool};
use crate::error::{Error, Kind, Result};
use serde_json::Value;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

/// A wait that the user hardly minds. A server whose turn comes late still gets this long, and one that fails within
/// it is tried again at each message.
const SHORT_WAIT: Duration = Duration::from_secs(3);
/// A server that was slow to fail is left alone for so many times as long, or every message would wait for it.
const REST_FACTOR: u32 = 10;

/// One server's list of tools, if it was asked for it.
type Answer = Option<Result<Vec<Value>>>;

impl Servers {
    /// The tools stay as they are unless a server has news, so the model server's cache holds.
    /// Only Ctrl-C is an error: the run goes on without a server.
    pub fn start(&mut self) -> Result<()> {
        let mut outcome = Ok(());
        let answers = self.ask_all();
        let mut names = BTreeSet::new();
        for (server, answer) in self.servers.iter_mut().zip(&answers) {
            if answer.is_some() {
                server.tools.clear();
            }
            for tool in &server.tools {
                names.insert(tool.name.to_string());
            }
        }
        for (server, answer) in self.servers.iter_mut().zip(answers) {
            match answer {
                None => {}
                Some(Ok(listed)) => {
                    server.failure = None;
                    if std::mem::take(&mut server.is_failure_told) {
                        self.notices
                            .push(format!("the MCP server {} works now", server.name));
                    }
                    tool::add_all(server, &listed, &mut names, &mut self.notices);
                }
                Some(Err(error)) => {
                    server.client.borrow_mut().disconnect();
                    match error.kind {
                        Kind::Interrupted => outcome = Err(error),
                        _ => server.failure = Some(error),
                    }
                }
            }
        }
        outcome
    }

    /// Programs take turns, a moment each. A request over HTTP cannot be put aside, so those servers come after them,
    /// one by one, in the time that is left.
    fn ask_all(&mut self) -> Vec<Answer> {
        let started = Instant::now();
        let timeout = self.seconds_to_start;
        let mut answers: Vec<Answer> = Vec::new();
        let mut programs = Vec::new();
        let mut remote = Vec::new();
        for (index, server) in self.servers.iter().enumerate() {
            answers.push(None);
            match server.is_due() {
                true if server.client.borrow().is_program() => {
                    programs.push((index, Listing::within(timeout)))
                }
                true => remote.push(index),
                false => {}
            }
        }
        while !programs.is_empty() {
            programs.retain_mut(|(index, listing)| {
                answers[*index] = self.servers[*index].ask(listing);
                answers[*index].is_none()
            });
        }
        for index in remote {
            let left = timeout - started.elapsed().as_secs() as f64;
            let seconds = left.max(SHORT_WAIT.as_secs_f64()).min(timeout);
            answers[index] = self.servers[index].ask(&mut Listing::within(seconds));
        }
        answers
    }
}

impl Server {
    fn is_due(&self) -> bool {
        self.next_try.is_some_and(|time| time <= Instant::now())
            && self.client.borrow_mut().needs_list()
    }

    /// `None` if its turn has ended before its list has.
    fn ask(&mut self, listing: &mut Listing) -> Answer {
        let mut client = self.client.borrow_mut();
        let answer = listing.advance(&mut client).transpose();
        if let Some(Err(Error { kind, .. })) = &answer {
            // It is waited for only at the end, so that all that have failed stop side by side.
            client.hang_up();
            let waited = listing.wait.started.elapsed();
            if waited >= SHORT_WAIT && *kind != Kind::Interrupted {
                self.next_try = Some(Instant::now() + waited * REST_FACTOR);
            }
        }
        answer
    }
}
