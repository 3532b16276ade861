//! Work that is under way: a request, a tool call or a command. While it lasts it is in the footer, and once it has
//! ended, what came of it joins the text.

use super::footer::Row;
use super::output_tail::{KEPT_LINES, OutputTail};
use super::render::Colour::{self, Dim, Plain, Red};
use super::render::{fitted, harmless};
use super::screen::Stream;
use super::status::{self, Status};
use super::{State, Style, Ui, width};
use crate::event::{Live, Phase};
use crate::text::brief;
use std::time::{Duration, Instant};

const RUNNING_LINES: usize = 10;
const FOLDED_LINES: usize = 5;
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
/// However long a call's outcome, so many columns of its name and subject stay.
const SHORTEST_TITLE: usize = 20;

#[derive(Default)]
pub struct Activity {
    pub phase: Phase,
    pub request: Option<Status>,
    /// The start of the line of the call that is running.
    call: Option<String>,
    output: OutputTail,
    /// When the footer's rows were last worked out. `None` if they are out of date.
    pub composed_at: Option<Instant>,
}

impl Ui {
    /// After the user's own `!command`. They asked to see its output, so more of that stays, and in full width.
    pub fn end_own_command(&self, verdict: &str) {
        let mut state = self.state();
        for (_, line) in std::mem::take(&mut state.activity.output).rows(KEPT_LINES) {
            state.screen.line(Stream::Err, Plain, &line);
        }
        state.progress(Dim, &format!("[{verdict}]"));
    }
}

impl State {
    pub(super) fn note(&mut self, live: &Live) {
        match (live, &mut self.activity.request) {
            (Live::Request, _) => {
                self.settle();
                self.activity.request = Some(Status::start());
            }
            (Live::Reading { done, total }, Some(status)) => status.note_reading(*done, *total),
            (Live::Writing { tokens, tool }, Some(status)) => status.note_writing(*tokens, *tool),
            (
                Live::Output {
                    skipped,
                    lines,
                    unfinished,
                },
                _,
            ) => self.activity.output.add(*skipped, lines, unfinished),
            _ => {}
        }
    }

    /// This runs before every read of a stream, so it mostly does nothing.
    pub(super) fn show_activity(&mut self, waited: Duration) {
        if self.style == Style::Quiet || !self.screen.has_footer() {
            return;
        }
        if self
            .activity
            .composed_at
            .is_none_or(|at| at.elapsed() >= REDRAW_INTERVAL)
        {
            self.activity.composed_at = Some(Instant::now());
            let size = self.screen.measure();
            let mut rows = self.activity.rows(waited, size.rows);
            let typed = self.keyboard.preview(size.columns);
            rows.extend((!typed.is_empty()).then_some((Plain, typed)));
            self.screen.set_footer(rows);
        }
        self.screen.show_footer();
    }

    pub(super) fn begin_call(&mut self, name: &str, subject: &str) {
        self.settle();
        let title = format!("> {} {}", brief(name, 100), brief(subject, 200));
        let title = harmless(title.trim_end()).into_owned();
        // A log has no footer, and must still show which call it is that hangs.
        if !self.screen.has_footer() && self.style != Style::Quiet {
            self.screen.end_line();
            self.screen.write(Stream::Err, Dim, &title);
        }
        self.activity.call = Some(title);
    }

    pub(super) fn end_call(&mut self, colour: Colour, outcome: &str) {
        let Some(mut title) = self.activity.call.take() else {
            return;
        };
        let outcome = format!(": {}", harmless(&brief(outcome, 100)));
        // A question or a notice may have come since the title, and then the whole line is written again.
        if !self.screen.has_footer() && self.screen.is_line_open(Stream::Err, Dim) {
            self.screen.write(Stream::Err, Plain, &(outcome + "\n"));
        } else {
            if self.screen.has_footer() {
                let room = self
                    .screen
                    .measure()
                    .columns
                    .saturating_sub(width::of_text(&outcome));
                title = fitted(&title, room.max(SHORTEST_TITLE));
            }
            self.progress(colour, &(title + &outcome));
        }
        self.fold_output();
    }

    /// A test's verdict is all that a log needs.
    pub(super) fn fold_test_output(&mut self) {
        if self.screen.has_footer() {
            self.fold_output();
        }
        self.drop_output();
    }

    pub(super) fn drop_output(&mut self) {
        self.activity.output = OutputTail::default();
    }

    fn fold_output(&mut self) {
        let columns = if self.screen.has_footer() {
            self.screen.measure().columns
        } else {
            usize::MAX
        };
        for (colour, line) in std::mem::take(&mut self.activity.output).rows(FOLDED_LINES) {
            self.progress(colour, &fitted(&line, columns));
        }
    }

    pub(super) fn end_turn(&mut self) {
        self.settle();
        self.activity.phase = Phase::Setup;
    }

    /// Something else begins, so whatever was under way is over, whether or not it has said so.
    pub(super) fn settle(&mut self) {
        self.end_answer();
        self.end_call(Red, "stopped");
        self.fold_test_output();
        self.activity.request = None;
        self.activity.composed_at = None;
    }
}

impl Activity {
    /// `height` is the terminal's.
    fn rows(&self, waited: Duration, height: usize) -> Vec<Row> {
        let mut rows = Vec::new();
        let status = match &self.request {
            Some(request) => request.line(self.phase),
            // Most commands are over by then.
            None if waited < REDRAW_INTERVAL => None,
            None => {
                rows.extend(self.call.clone().map(|title| (Dim, title)));
                // Beside them are the call, the count of earlier lines, the status, and a row of the text.
                rows.extend(
                    self.output
                        .rows(RUNNING_LINES.min(height.saturating_sub(4)).max(1)),
                );
                match self.phase {
                    Phase::Test => Some(format!("testing {}s", waited.as_secs())),
                    _ if !rows.is_empty() => Some(format!("running {}s", waited.as_secs())),
                    _ => status::waiting(waited),
                }
            }
        };
        rows.extend(status.map(|status| (Dim, format!("[{}]", harmless(&status)))));
        rows
    }
}
