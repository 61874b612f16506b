//! A panic under a guest's call, as a bug in Wasmtime or the host would give.

use std::sync::Arc;

use helix_exchange::{Chunk, Exchange, Failure, Session};
use helix_sandbox::Profile;

use crate::support::embedded;

struct Panics;

#[async_trait::async_trait]
impl Session for Panics {
    async fn get(&self, _: &str) -> Result<Option<String>, Failure> {
        panic!("on purpose")
    }

    async fn compare_and_set(&self, _: &str, _: Option<&str>, _: Option<&str>) -> Result<bool, Failure> {
        panic!("on purpose")
    }
}

#[tokio::test]
async fn a_panic_ends_its_own_run_and_gives_back_its_slot() {
    let (sandbox, guest) = embedded::load("mirror").await;
    let profile = Arc::new(Profile { config: r#"{ "does": "count" }"#.into(), ..embedded::profile() });
    let exchange = || embedded::exchange(String::new());
    let mut output = Vec::new();

    let doomed = Exchange { session: Arc::new(Panics), ..exchange() };
    assert_eq!(guest.run(&profile, doomed, &mut output).await, Err(Failure::internal()));
    assert_eq!((sandbox.capacity().slots_in_use(), sandbox.capacity().memory_in_use()), (0, 0));

    guest.run(&profile, exchange(), &mut output).await.unwrap();
    assert!(matches!(&output[..], [Chunk::Json(count)] if **count == 1));
}
