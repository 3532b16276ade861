//! The HTTP client. It follows no redirect, so a key or a prompt goes only where the user sent it.

use super::transport::Timeouts;
use crate::error::Result;
use crate::settings::variable;
use crate::{misuse, os};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use ureq::config::Config;
use ureq::http::Uri;
use ureq::unversioned::resolver::{ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{ConnectProxyConnector, Connector, NextTimeout};
use ureq::{Agent, Proxy, ProxyProtocol};

/// Which addresses a client may connect to.
pub type AddressRule = fn(IpAddr) -> bool;

pub fn parse_url(url: &str) -> Result<Uri> {
    let has_valid_port = |uri: &Uri| {
        let after_host = uri
            .authority()
            .and_then(|authority| authority.as_str().rsplit(['@', ']']).next());
        uri.port_u16().is_some() || after_host.is_some_and(|rest| !rest.contains(':'))
    };
    match url.parse::<Uri>() {
        Ok(uri)
            if matches!(uri.scheme_str(), Some("http" | "https"))
                && !host(&uri).is_empty()
                && has_valid_port(&uri) =>
        {
            Ok(uri)
        }
        _ => misuse!(
            "{} is not an http:// or https:// URL",
            without_password(url)
        ),
    }
}

/// For showing a URL.
pub fn without_password(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |at| at + 3));
    let authority = rest.split('/').next().unwrap_or(rest);
    format!(
        "{scheme}{}",
        &rest[authority.rfind('@').map_or(0, |at| at + 1)..]
    )
}

pub fn host(uri: &Uri) -> &str {
    uri.host().unwrap_or_default().trim_matches(['[', ']'])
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

/// The proxy that the usual variables name for this URL. This machine is never reached through one.
pub fn proxy_for(uri: &Uri) -> Result<Option<Proxy>> {
    let scheme = uri.scheme_str().unwrap_or_default();
    let names = [format!("{scheme}_proxy"), "all_proxy".to_owned()]
        .into_iter()
        .flat_map(|name| [name.clone(), name.to_uppercase()]);
    let Some((name, value)) = names
        .into_iter()
        .find_map(|name| variable(&name).map(|value| (name, value)))
    else {
        return Ok(None);
    };
    if is_loopback(uri) || Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(uri)) {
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

pub fn agent(
    uri: &Uri,
    proxy: Option<Proxy>,
    timeouts: Timeouts,
    rule: AddressRule,
) -> Result<Agent> {
    let needs_tls = [Some(uri), proxy.as_ref().map(Proxy::uri)]
        .into_iter()
        .flatten()
        .any(|uri| uri.scheme_str() == Some("https"));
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
        "this kodr was built without TLS, so it cannot use https; give an http URL, or build it with the default features"
    )
}

/// Mozilla's authorities are compiled in. SSL_CERT_FILE replaces them, as it does for OpenSSL.
#[cfg(feature = "tls")]
fn tls_config() -> Result<ureq::tls::TlsConfig> {
    use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
    let Some(path) = variable("SSL_CERT_FILE") else {
        return Ok(TlsConfig::default());
    };
    let pem = std::fs::read(&path)
        .or_else(|error| misuse!("cannot read SSL_CERT_FILE {path}: {error}"))?;
    let certificate = |item: PemItem<'static>| {
        if let PemItem::Certificate(found) = item {
            Some(found)
        } else {
            None
        }
    };
    let authorities: Vec<_> = parse_pem(&pem)
        .map_while(|item| item.ok())
        .filter_map(certificate)
        .collect();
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
        found
            .into_iter()
            .take(16)
            .for_each(|address| addresses.push(address));
        Ok(addresses)
    }
}
