//! The HTTP client. It follows no redirect, so a key or a prompt goes only where the user sent it.

use super::transport::Timeouts;
use crate::error::Result;
use crate::{misuse, os};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, NextTimeout};
use ureq::{Agent, Proxy};

/// Which addresses a client may connect to.
pub type AddressRule = fn(IpAddr) -> bool;

pub fn parse_url(url: &str) -> Result<Uri> {
    if let Ok(uri) = url.parse::<Uri>()
        && matches!(uri.scheme_str(), Some("http" | "https"))
        && !host(&uri).is_empty()
        && !has_invalid_port(&uri)
    {
        return Ok(uri);
    }
    misuse!(
        "{} is not an http:// or https:// URL",
        without_password(url)
    )
}

/// The parser takes ":99999" for no port at all, which would send the request to port 80.
fn has_invalid_port(uri: &Uri) -> bool {
    let authority = uri.authority().map_or("", |authority| authority.as_str());
    // A password and an IPv6 address have colons of their own.
    let end = authority.rsplit(['@', ']']).next().unwrap_or(authority);
    end.contains(':') && uri.port_u16().is_none()
}

/// For showing a URL.
pub fn without_password(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + "://".len()));
    let authority = rest.split('/').next().unwrap_or(rest);
    let host_start = authority.rfind('@').map_or(0, |at| at + 1);
    format!("{scheme}{}", &rest[host_start..])
}

/// Makes any text fit to be a value in a query.
pub fn percent_encode(text: &str) -> String {
    let mut encoded = String::new();
    for byte in text.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~".contains(&byte) {
            encoded.push(char::from(byte));
        } else {
            encoded += &format!("%{byte:02X}");
        }
    }
    encoded
}

/// Without the brackets of an IPv6 address. It is empty if there is none, which `parse_url` refuses.
pub fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or("").trim_matches(['[', ']'])
}

pub fn port(uri: &Uri) -> u16 {
    uri.port_u16()
        .unwrap_or(if uri.scheme_str() == Some("https") {
            443
        } else {
            80
        })
}

fn is_localhost(host: &str) -> bool {
    host.trim_end_matches('.')
        .rsplit('.')
        .next()
        .is_some_and(|last| last.eq_ignore_ascii_case("localhost"))
}

pub fn is_loopback(uri: &Uri) -> bool {
    let is_local =
        |address: IpAddr| address.to_canonical().is_loopback() || address.is_unspecified();
    is_localhost(host(uri)) || host(uri).parse().is_ok_and(is_local)
}

pub fn agent(
    uri: &Uri,
    proxy: Option<Proxy>,
    timeouts: Timeouts,
    rule: AddressRule,
) -> Result<Agent> {
    let is_https = |uri: &Uri| uri.scheme_str() == Some("https");
    let needs_tls = is_https(uri) || proxy.as_ref().is_some_and(|proxy| is_https(proxy.uri()));
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(proxy)
        .user_agent(concat!("kodr/", env!("CARGO_PKG_VERSION")));
    let connector = Connector::<()>::chain(ConnectProxyConnector::default(), timeouts);
    if !needs_tls {
        return Ok(Agent::with_parts(
            config.build(),
            connector,
            CheckedResolver(rule),
        ));
    }
    #[cfg(feature = "tls")]
    {
        let connector = connector.chain(ureq::unversioned::transport::RustlsConnector::default());
        Ok(Agent::with_parts(
            config.tls_config(tls_config()?).build(),
            connector,
            CheckedResolver(rule),
        ))
    }
    #[cfg(not(feature = "tls"))]
    misuse!(
        "this kodr was built without TLS, so it cannot use https; give an http URL, or build it with the \
         default features"
    )
}

/// Mozilla's authorities are compiled in. SSL_CERT_FILE replaces them, as it does for OpenSSL.
#[cfg(feature = "tls")]
fn tls_config() -> Result<ureq::tls::TlsConfig> {
    use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
    let Some(path) = crate::settings::variable("SSL_CERT_FILE") else {
        return Ok(TlsConfig::default());
    };
    let pem = std::fs::read(&path)
        .or_else(|error| misuse!("cannot read SSL_CERT_FILE {path}: {error}"))?;
    let mut authorities = Vec::new();
    for item in parse_pem(&pem).map_while(|item| item.ok()) {
        if let PemItem::Certificate(certificate) = item {
            authorities.push(certificate);
        }
    }
    if authorities.is_empty() {
        misuse!("SSL_CERT_FILE {path} holds no PEM certificate");
    }
    Ok(TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&authorities))
        .build())
}

/// Looks a name up once and checks every address. The connection uses those very addresses.
#[derive(Debug)]
struct CheckedResolver(AddressRule);

impl Resolver for CheckedResolver {
    fn resolve(
        &self,
        uri: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> std::result::Result<ResolvedSocketAddrs, ureq::Error> {
        let found: Vec<SocketAddr> = if is_localhost(host(uri)) {
            vec![
                (Ipv4Addr::LOCALHOST, port(uri)).into(),
                (Ipv6Addr::LOCALHOST, port(uri)).into(),
            ] // Needs no /etc/hosts.
        } else {
            os::use_built_in_name_lookup();
            (host(uri), port(uri))
                .to_socket_addrs()
                .map_err(|_| ureq::Error::HostNotFound)?
                .collect()
        };
        if let Some(refused) = found.iter().find(|address| !self.0(address.ip())) {
            return Err(
                std::io::Error::other(format!("{} is not a public address", refused.ip())).into(),
            );
        }
        let mut addresses = self.empty();
        // ureq has room for 16, and panics at more.
        for address in found.into_iter().take(16) {
            addresses.push(address);
        }
        Ok(addresses)
    }
}
