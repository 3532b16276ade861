//! `kodr models`: list them, and where the provider allows, load or unload one.

use super::Invocation;
use crate::error::Result;
use crate::model::providers::{self, lmstudio};
use crate::ui::reports;
use crate::{misuse, os};

pub fn models(
    Invocation {
        words,
        settings,
        ui,
        ..
    }: Invocation,
) -> Result<u8> {
    let provider = providers::named(&settings.model.provider)?;
    let server = provider.server(&settings.model, ui)?;
    os::catch_signals();
    match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] if settings.output.json => ui.print_json(&(provider.list)(&server)?),
        [] => ui.print(&reports::models(&(provider.list)(&server)?)),
        ["load" | "unload", _] if !provider.model_lifecycle => {
            misuse!(
                "kodr can load and unload only LM Studio's models, not {}'s",
                provider.name
            )
        }
        ["load", name] => {
            lmstudio::ensure_loaded(&server, name, settings.model.context_window, ui)?;
            ui.print(&format!("{name} is loaded\n"));
        }
        ["unload", name] => {
            lmstudio::unload_named(&server, name, ui)?;
            ui.print(&format!("{name} is unloaded\n"));
        }
        _ => misuse!("expected `kodr models`, `kodr models load ID` or `kodr models unload ID`"),
    }
    Ok(0)
}
