//! Where a granted name may lead. The stub resolver only ever answers with the test's own mock.

use std::net::SocketAddr;
use std::sync::Arc;

use helix_exchange::{Chunk, Code};
use helix_sandbox::egress::{Clients, Grant, Grants, Resolve};
use helix_sandbox::{Guest, Profile};
use reqwest::dns::{Addrs, Name, Resolving};

use super::grants::Site;
use super::*;

struct AlwaysAnswers(SocketAddr);

impl Resolve for AlwaysAnswers {
    fn resolve(&self, _: Name) -> Resolving {
        Box::pin(std::future::ready(Ok(Box::new(std::iter::once(self.0)) as Addrs)))
    }
}

async fn fetch(guest: &Guest, clients: &Arc<Clients>, url: &str, private: bool) -> Result<(), Code> {
    let origin = url::Url::parse(url).unwrap().origin();
    let grant = Grant { origin, private, headers: Default::default(), forward_token: false };
    let egress = Grants { origins: vec![grant], clients: clients.clone() };
    let profile = Arc::new(Profile { egress, ..embedded::profile() });
    let exchange = embedded::exchange(serde_json::json!({ "http": { "url": url } }).to_string());
    guest.run(&profile, exchange, &mut Vec::<Chunk>::new()).await.map_err(|failure| failure.code)
}

#[tokio::test]
async fn a_name_leads_to_a_private_address_only_if_its_grant_says_so() {
    let ((_, guest), site) = (embedded::load("grants").await, Site::start().await);
    let address: SocketAddr = site.origin.trim_start_matches("http://").parse().unwrap();
    let url = format!("http://api.test:{}", address.port());
    let clients = Arc::new(Clients::with_resolver(Arc::new(AlwaysAnswers(address))));
    assert_eq!(fetch(&guest, &clients, &url, false).await, Err(Code::Denied));
    assert_eq!(fetch(&guest, &clients, &url, true).await, Ok(()));
    // The connection that is now pooled must not serve a grant that could not have made it.
    assert_eq!(fetch(&guest, &clients, &url, false).await, Err(Code::Denied));
    assert_eq!(fetch(&guest, &clients, &url.replace("api.test", "localhost"), false).await, Ok(()));

    let mapped = SocketAddr::new("::ffff:127.0.0.1".parse().unwrap(), address.port());
    let clients = Arc::new(Clients::with_resolver(Arc::new(AlwaysAnswers(mapped))));
    assert_eq!(fetch(&guest, &clients, &url, false).await, Err(Code::Denied));
    assert_eq!(site.count(), 2);
}
