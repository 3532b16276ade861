//! `kodr models load` and `kodr models unload`. Each succeeds only if the server's list then shows what was asked for.

use super::{Downloaded, Instance, Server, library, load, pick, unload};
use crate::error::Result;
use crate::event::Front;
use crate::fail;

pub fn ensure_loaded(
    server: &Server,
    name: &str,
    window: Option<usize>,
    front: Front,
) -> Result<()> {
    let model = pick(library(server)?, name, server)?;
    // Loading it again would make a second copy.
    if let Some(instance) = model.instance(name) {
        let difference = if names_other_variant(&model, name) {
            "as another variant"
        } else if window.is_some() && window != instance.window() {
            "with another window"
        } else {
            return Ok(());
        };
        let id = &instance.id;
        fail!("{id} is already loaded {difference}; first run `kodr models unload {id}`");
    }
    load(server, &model, name, window, front)?;

    let model = pick(library(server)?, name, server)?;
    let in_force = model.instance(name).and_then(Instance::window);
    if let (Some(in_force), Some(wanted)) = (in_force, window)
        && in_force < wanted
    {
        fail!(
            "{name} was loaded with a window of {in_force}, not {wanted}; look at LM Studio's log"
        );
    }
    Ok(())
}

/// An id names one copy, and a key that is no id names them all.
pub fn unload_named(server: &Server, name: &str, front: Front) -> Result<()> {
    let model = pick(library(server)?, name, server)?;
    if let Some(instance) = model.instance_with_id(name) {
        return unload(server, &model, instance, front);
    }
    if model.loaded_instances.is_empty() || names_other_variant(&model, name) {
        fail!("{name} is not loaded; `kodr models` shows what is");
    }
    for instance in &model.loaded_instances {
        unload(server, &model, instance, front)?;
    }
    Ok(())
}

/// Whether `name` is a quantization other than the one in use, as "KEY@q8_0" is beside "KEY@q4_k_m".
fn names_other_variant(model: &Downloaded, name: &str) -> bool {
    let is_variant =
        !model.key.eq_ignore_ascii_case(name) && model.instance_with_id(name).is_none();
    let selected = model.selected_variant.as_deref();
    is_variant && selected.is_some_and(|selected| !selected.eq_ignore_ascii_case(name))
}
