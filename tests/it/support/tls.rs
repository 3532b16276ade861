use super::{Reply, Server};
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use std::sync::Arc;

/// An https server that gives `replies` in order, and the certificate that it has signed for itself.
pub fn secure_server(replies: Vec<Reply>) -> (Server, String) {
    let certified = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(certified.signing_key.serialize_der());
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certified.cert.der().clone()], key.into())
        .unwrap();
    let config = Arc::new(config);
    let mut replies = replies.into_iter();
    let server = Server::wrapped(
        "https",
        move |socket| StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket),
        move |_| replies.next().expect("the script has ended"),
    );
    (server, certified.cert.pem())
}
