//! Which proxy to use, by the variables that curl reads.

use super::http::{host, is_loopback, port};
use crate::error::Result;
use crate::misuse;
use crate::settings::variable;
use std::net::IpAddr;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

/// This machine is never reached through one.
pub fn proxy_for(uri: &Uri) -> Result<Option<Proxy>> {
    let names = if uri.scheme_str() == Some("https") {
        ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]
    } else {
        ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"]
    };
    let Some((name, value)) = names
        .into_iter()
        .find_map(|name| Some((name, variable(name)?)))
    else {
        return Ok(None);
    };
    let mut exemptions = ["no_proxy", "NO_PROXY"].into_iter().filter_map(variable);
    if is_loopback(uri) || exemptions.any(|list| is_exempt(&list, host(uri), port(uri))) {
        return Ok(None);
    }
    match Proxy::new(&value) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => misuse!(
            "{name} is not an http or https proxy; unset it, or list {} in NO_PROXY",
            host(uri)
        ),
    }
}

/// Whether a `no_proxy` list covers a server. If it is misread, a prompt meant for the next room goes to the proxy.
fn is_exempt(list: &str, host: &str, port: u16) -> bool {
    let (list, host) = (list.to_ascii_lowercase(), host.to_ascii_lowercase());
    let this_port = format!(":{port}");
    let mut entries = list.split([',', ' ']).filter(|entry| !entry.is_empty());
    entries.any(|entry| {
        // An IPv6 address has colons of its own, and so takes a port only after brackets.
        let is_bare_address = entry.parse::<IpAddr>().is_ok();
        let pattern = entry
            .strip_suffix(&this_port)
            .filter(|_| !is_bare_address)
            .unwrap_or(entry);
        covers(pattern.trim_matches(['[', ']']), host.trim_end_matches('.'))
    })
}

fn covers(pattern: &str, host: &str) -> bool {
    if let Some(start) = pattern.strip_suffix('*') {
        return host.starts_with(start);
    }
    if let Ok(address) = host.parse() {
        return is_in_network(address, pattern) == Some(true);
    }
    let domain = pattern.trim_start_matches('*').trim_matches('.');
    // Only at a dot: "corp.test" does not cover "evilcorp.test".
    host.strip_suffix(domain)
        .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// `None` unless `network` is an address, or one with a prefix length such as 10.0.0.0/8, of the same family.
fn is_in_network(address: IpAddr, network: &str) -> Option<bool> {
    let Some((first, length)) = network.split_once('/') else {
        return Some(network.parse::<IpAddr>().ok()? == address);
    };
    let shared_bits = match (address, first.parse().ok()?) {
        (IpAddr::V4(address), IpAddr::V4(first)) => {
            (address.to_bits() ^ first.to_bits()).leading_zeros()
        }
        (IpAddr::V6(address), IpAddr::V6(first)) => {
            (address.to_bits() ^ first.to_bits()).leading_zeros()
        }
        _ => return None,
    };
    Some(shared_bits >= length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_proxy_is_read_as_curl_reads_it() {
        for (list, host, is_exempt) in [
            ("firm.example", "firm.example", true),
            ("firm.example", "GPU.lab.Firm.example.", true),
            ("firm.example", "otherfirm.example", false),
            ("firm.example", "firm.example.net", false),
            ("a.example, .FIRM.example", "firm.example", true),
            ("*.firm.example", "gpu.firm.example", true),
            ("*", "anything.example", true),
            (", .", "anything.example", false),
            ("firm.example:8000", "gpu.firm.example", true),
            ("firm.example:9", "gpu.firm.example", false),
            ("192.0.2.7", "192.0.2.7", true),
            ("2.7", "192.0.2.7", false),
            ("192.0.2.*", "192.0.2.7", true),
            ("192.0.2.0/25", "192.0.2.7", true),
            ("192.0.2.0/25", "192.0.2.200", false),
            ("[2001:db8::1]:8000", "2001:db8::1", true),
            ("2001:db8::/32", "2001:db8::1", true),
            ("2001:db8::1:8000", "2001:db8::1", false),
        ] {
            assert_eq!(
                super::is_exempt(list, host, 8000),
                is_exempt,
                "{list} for {host}"
            );
        }
    }
}
