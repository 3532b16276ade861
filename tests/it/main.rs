//! The integration tests: the real executable against a scripted server on loopback.

mod apply;
mod arguments;
mod attempts;
mod blanking;
mod chat;
mod children;
mod commands;
mod context;
mod diff;
mod edits;
mod evals;
mod fetch;
mod fuzz;
mod guards;
mod history;
mod instructions;
mod intent;
mod lmstudio;
mod long_work;
mod plain_code;
mod providers;
mod recovery;
mod refusals;
#[cfg(target_os = "linux")]
mod rehearsal;
mod returned;
mod run;
mod storage;
mod support;
mod tidy;
mod tools;
mod verdicts;
mod visibility;
mod wire;
