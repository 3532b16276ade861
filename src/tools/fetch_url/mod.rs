//! `fetch_url`. It connects only to a public address, and to the very one that was checked: no second look-up, no
//! proxy, and no redirect.

pub mod address;
mod html;

use super::arguments::{Arguments, Kind, required};
use super::{Access, Tool, ToolContext};
use crate::error::{Error, Result};
use crate::event::Front;
use crate::model::http::{self, AddressRule};
use crate::model::transport::Timeouts;
use crate::text::{brief, decode, looks_binary};
use crate::{fail, prompt, redact};
use std::io::Read;
use std::time::Duration;

const MAX_BYTES: usize = 2 << 20;
const MAX_TIME: Duration = Duration::from_secs(30);

pub fn tool() -> Tool {
    Tool {
        name: "fetch_url".into(),
        aliases: &["fetch", "webfetch", "geturl", "httpget"],
        description: prompt!("tools/fetch_url").into(),
        parameters: vec![required("url", Kind::Name, &["uri", "link"])],
        access: Access::Network,
        run: Box::new(run),
    }
}

fn run(tools: &mut ToolContext, arguments: &Arguments) -> Result<String> {
    let url = arguments.text("url");
    let text = fetch(url, address::is_public, MAX_TIME, tools.front)?;
    let text = redact::text(text);
    let shown = tools.budget.head(&text);
    Ok(match text.len() - shown.len() {
        0 => shown.to_owned(),
        more => {
            format!("{shown}\n[The page goes on for {more} more bytes; fetch a more specific one.]")
        }
    })
}

/// The rule is a parameter so that tests can allow their own loopback server. Users have no way to change it.
pub fn fetch(url: &str, rule: AddressRule, time: Duration, front: Front) -> Result<String> {
    let uri = http::parse_url(url)?;
    let timeouts = Timeouts::new(front);
    timeouts.set_deadline(Some(time));
    let failed =
        |cause: std::io::Error| Error::failed(format!("cannot fetch {}: {cause}", brief(url, 200)));
    let response = http::agent(&uri, None, timeouts, rule)?
        .get(&uri)
        .call()
        .map_err(|error| failed(error.into_io()))?;
    let header = |name: &str| Some(decode(response.headers().get(name)?.as_bytes()).into_owned());
    let status = response.status();
    let content_type = header("content-type").unwrap_or("of no stated type".to_owned());
    if status.is_redirection()
        && let Some(location) = header("location")
    {
        fail!(
            "it redirects ({status}) to {}. Redirects are not followed; fetch that if you need it",
            brief(&location, 500)
        );
    }
    if !status.is_success() {
        fail!("the server answered {status}");
    }
    let mut body = Vec::new();
    response
        .into_body()
        .into_reader()
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut body)
        .map_err(failed)?;
    if looks_binary(&body) {
        fail!("it is not text, but {}", brief(&content_type, 80));
    }
    let text = decode(&body);
    let text = if content_type.to_lowercase().contains("html") {
        html::to_text(&text)
    } else {
        text.into_owned()
    };
    Ok(if body.len() > MAX_BYTES {
        format!("{text}\n[Cut at the limit of {} MiB.]", MAX_BYTES >> 20)
    } else {
        text
    })
}
