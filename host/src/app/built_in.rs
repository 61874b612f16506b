//! The guests that are built into the binary.

use std::sync::Arc;

use async_trait::async_trait;
use helix_exchange::{Code, Exchange, Failure, NoCapabilities, Sink};
use helix_sandbox::{Guest, LoadError, Profile, Sandbox};
use tokio::sync::OnceCell;

use crate::attachments::{PARSER_CPU, PARSER_DEADLINE, PARSER_MEMORY, Parser};

static AGENT: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent.wasm"));
static DOCUMENTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/documents.wasm"));

pub struct BuiltIn {
    agent: OnFirstUse,
    pub parser: Arc<dyn Parser>,
}

impl BuiltIn {
    pub fn new(sandbox: &Arc<Sandbox>) -> Self {
        let profile = Profile {
            name: "documents".into(),
            config: "{}".into(),
            memory: PARSER_MEMORY,
            cpu: PARSER_CPU,
            capabilities: Arc::new(NoCapabilities),
            egress: Default::default(),
        };
        let parser = DocumentParser { code: Arc::new(OnFirstUse::new(sandbox, DOCUMENTS)), profile: Arc::new(profile) };
        BuiltIn { agent: OnFirstUse::new(sandbox, AGENT), parser: Arc::new(parser) }
    }

    pub async fn agent(&self) -> Result<Arc<Guest>, LoadError> {
        self.agent.get().await
    }
}

/// A host that is sent no documents never pays for their parser.
struct OnFirstUse {
    sandbox: Arc<Sandbox>,
    wasm: &'static [u8],
    guest: OnceCell<Arc<Guest>>,
}

impl OnFirstUse {
    fn new(sandbox: &Arc<Sandbox>, wasm: &'static [u8]) -> Self {
        OnFirstUse { sandbox: sandbox.clone(), wasm, guest: OnceCell::new() }
    }

    async fn get(&self) -> Result<Arc<Guest>, LoadError> {
        let load = || async { self.sandbox.load(self.wasm).await.map(Arc::new) };
        self.guest.get_or_try_init(load).await.cloned()
    }
}

struct DocumentParser {
    code: Arc<OnFirstUse>,
    profile: Arc<Profile>,
}

#[async_trait]
impl Parser for DocumentParser {
    async fn run(&self, exchange: Exchange, out: &mut dyn Sink) -> Result<(), Failure> {
        let code = self.code.clone();
        // In a task of its own, so that a client who leaves does not waste the compiling.
        let guest = tokio::spawn(async move { code.get().await }).await.map_err(|_| Failure::internal())?;
        let guest = guest.map_err(|error| {
            tracing::error!("The document parser {error}");
            Failure::internal()
        })?;
        let parse = tokio::time::timeout(PARSER_DEADLINE, guest.run(&self.profile, exchange, out));
        parse.await.unwrap_or_else(|_| Err(Failure::new(Code::Deadline, "Reading the file took too long.")))
    }
}
