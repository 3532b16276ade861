//! What is printed when a run has ended: the answer, then the diff, then the bill.

use super::render::bill;
use super::reports::beyond_the_diff;
use super::screen::Stream;
use super::{Style, Ui};
use crate::error::Error;
use crate::event::Frontend;
use crate::record::summary::Summary;
use crate::run::Outcome;
use serde::Serialize;

/// The last two lines of `--events`.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Closing<'a> {
    Diff { text: &'a str },
    Summary { summary: &'a Summary },
}

impl Ui {
    pub fn conclude(&self, outcome: &Outcome, with_diff: bool) {
        let summary = &outcome.summary;
        self.state().end_turn();
        let style = self.state().style;
        let prints_json = self.state().prints_json;
        if style == Style::Events {
            self.print_json(&Closing::Diff {
                text: &String::from_utf8_lossy(outcome.diff.readable()),
            });
            self.print_json(&Closing::Summary { summary });
        } else if prints_json {
            self.print_json(summary);
        } else {
            self.print_answer(summary);
            if with_diff {
                self.print_diff(&outcome.diff);
            }
        }

        if let Some(notice) = beyond_the_diff(summary) {
            self.notice(&notice);
        }
        match &outcome.error {
            Some(error) => self.error(error),
            None if outcome.exit_code() != 0 => {
                let advice =
                    "the test does not pass; --continue, with the same --test, works on it further";
                self.error(&Error::failed(advice));
            }
            None => {}
        }
        self.say(&bill(summary.usage, summary.calls_without_usage()));
    }

    /// Unless it has just been streamed to the same place.
    fn print_answer(&self, summary: &Summary) {
        let mut state = self.state();
        if let Some(answer) = &summary.response
            && state.live_stream() != Some(Stream::Out)
        {
            state.show_prose(Stream::Out, answer.trim_end());
        }
        state.screen.end_line();
    }
}
