//! Wiring and exit codes: 0 finished, 1 did not, 2 wrong usage or settings, 130 interrupted.

use kodr::error::Error;
use kodr::ui::Ui;
use std::process::ExitCode;

fn main() -> ExitCode {
    kodr::os::return_large_blocks();
    let ui = Ui::start();
    let report = |error: Error| {
        ui.error(&error);
        let _ = ui.finish();
        error.exit_code()
    };
    ExitCode::from(
        kodr::cli::main(ui)
            .and_then(|code| ui.finish().map(|()| code))
            .unwrap_or_else(report),
    )
}
