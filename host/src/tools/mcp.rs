//! Tools on an MCP server, over streamable HTTP in either generation of the protocol.

use std::sync::Arc;
use std::time::Duration;

use helix_exchange::{RunScope, Tool};
use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderName, HeaderValue};
use quick_cache::sync::Cache;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ClientConfig, Implementation, ProtocolVersion,
};
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{RoleClient, ServiceError};
use serde_json::Value;
use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};
use url::Url;

use super::arguments::Arguments;
use super::config::{Bindings, ToolConfig};
use crate::outbound::{header_map, http_client, http_url, scrub};
use crate::settings::{Mistake, Text};

/// Each may hold a socket. A caller whose connection has made way pays one more handshake.
const MAX_CONNECTIONS: usize = 64;
/// All callers of an open route share one connection.
const MAX_CALLS_PER_CONNECTION: usize = 1024;
/// A chat waits this long for a server that hangs. The SDK takes 10 s to give up on the newer generation.
const LISTING_TIMEOUT: Duration = Duration::from_secs(15);
/// So that a server that hangs delays some chats, not every one.
const REST_AFTER_HANG: Duration = Duration::from_secs(60);
/// A new tool shows within a minute, and a busy agent asks no more often.
const LISTING_LIFE: Duration = Duration::from_secs(60);
/// Stops a server whose list never ends.
const MAX_PAGES: usize = 100;
const UNREACHABLE: &str = "The tool's server could not be reached.";

pub struct McpServer {
    pub url: Url,
    headers: HeaderMap,
    bind: Bindings,
    forward_token: bool,
    connections: Cache<Identity, Arc<Connection>>,
    last_hang: parking_lot::Mutex<Option<Instant>>,
}

/// A server may keep state in a session, so no two callers share one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Identity {
    owner: Option<String>,
    headers: Vec<(HeaderName, HeaderValue)>,
}

struct Connection {
    client: RunningService<RoleClient, ClientConfig>,
    listing: Mutex<Option<(Instant, Arc<[Tool]>)>>,
}

impl McpServer {
    pub fn new(url: &Text, config: &ToolConfig) -> Result<McpServer, Mistake> {
        let (headers, bound) = (header_map(&config.headers)?, header_map(&config.bind.headers)?);
        if config.forward_token && (headers.contains_key(AUTHORIZATION) || bound.contains_key(AUTHORIZATION)) {
            return Err(url.mistake("`forward-token` sets the Authorization header; remove one of the two"));
        }
        Ok(McpServer {
            url: http_url(url, "mcp")?,
            headers,
            bind: config.bind.clone(),
            forward_token: config.forward_token,
            connections: Cache::new(MAX_CONNECTIONS),
            last_hang: parking_lot::Mutex::default(),
        })
    }

    /// The server's tools under their own names. Errors are in words for the model.
    pub async fn tools(&self, scope: &RunScope) -> Result<Arc<[Tool]>, String> {
        let identity = self.identity(scope)?;
        if self.last_hang.lock().is_some_and(|then| then.elapsed() < REST_AFTER_HANG) {
            return Err(UNREACHABLE.into());
        }
        let listing = timeout(LISTING_TIMEOUT, async { self.connection(&identity).await?.tools().await }).await;
        let listing = listing.unwrap_or_else(|elapsed| {
            *self.last_hang.lock() = Some(Instant::now());
            Err(elapsed.into())
        });
        let tools = listing.map_err(|error| self.give_up(&identity, scope, &error))?;
        // A misspelt name would leave the real argument in the model's hands.
        let is_taken = |name: &String| tools.iter().any(|tool| tool.parameters["properties"].get(name).is_some());
        match self.bind.arguments.keys().find(|name| !is_taken(name)) {
            Some(name) => Err(format!("None of the server's tools has the argument `{name}`, which `bind` names.")),
            None => Ok(tools),
        }
    }

    /// Never tried twice, since the server may have acted.
    pub async fn call(&self, scope: &RunScope, name: &str, arguments: Arguments) -> Result<String, String> {
        let identity = self.identity(scope)?;
        let connection = self.connection(&identity).await.map_err(|error| self.give_up(&identity, scope, &error))?;
        let mut request = CallToolRequestParams::new(name.to_owned()).with_arguments(arguments);
        // In `_meta`, since a connection's headers are shared by many runs.
        if let Some((_, traceparent)) = helix_sandbox::trace::traceparent() {
            rmcp::model::RequestParamsMeta::set_traceparent(&mut request, traceparent.to_str().unwrap_or_default());
        }
        match connection.client.call_tool_once(request).await {
            Ok(CallToolResponse::Complete(result)) if result.is_error == Some(true) => Err(text_of(&result)),
            Ok(CallToolResponse::Complete(result)) => Ok(text_of(&result)),
            Ok(_) => Err("The tool did not finish: it asked for input, which this host cannot give.".into()),
            Err(ServiceError::McpError(error)) => Err(error.message.into_owned()),
            Err(error) => {
                self.give_up(&identity, scope, &error.into());
                Err("The tool's server failed to answer. It may or may not have acted.".into())
            }
        }
    }

    fn identity(&self, scope: &RunScope) -> Result<Identity, String> {
        let caller = scope.caller.as_ref();
        let mut values = self.bind.header_values(caller)?;
        if self.forward_token {
            let token = caller.and_then(|caller| caller.token.as_ref()).ok_or("This tool needs a signed-in user.")?;
            values.push((AUTHORIZATION.to_string(), format!("Bearer {token}")));
        }
        let header = |(name, value): (String, String)| {
            let mut value = HeaderValue::try_from(value).ok()?;
            value.set_sensitive(true);
            Some((name.try_into().ok()?, value))
        };
        let headers = values.into_iter().map(header).collect::<Option<_>>();
        let headers = headers.ok_or("One of the user's claims cannot be sent as a header.")?;
        Ok(Identity { owner: caller.map(|caller| caller.owner.clone()), headers })
    }

    async fn connection(&self, identity: &Identity) -> anyhow::Result<Arc<Connection>> {
        self.connections.get_or_insert_async(identity, Box::pin(self.connect(identity))).await
    }

    async fn connect(&self, identity: &Identity) -> anyhow::Result<Arc<Connection>> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        let fixed = self.headers.iter().map(|(name, value)| (name.clone(), value.clone()));
        config.custom_headers = fixed.chain(identity.headers.iter().cloned()).collect();
        config.max_concurrent_requests = MAX_CALLS_PER_CONNECTION;
        config.reinit_on_expired_session = true;
        let transport = StreamableHttpClientTransport::with_client(http_client(&self.url)?.clone(), config);
        let lifecycle = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::NO_INITIALIZE],
            legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
        };
        let host = Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(Default::default(), host).serve_with_lifecycle(transport, lifecycle).await?;
        Ok(Arc::new(Connection { client, listing: Mutex::default() }))
    }

    /// Forgets the connection, so that the next call starts afresh.
    fn give_up(&self, identity: &Identity, scope: &RunScope, error: &anyhow::Error) -> String {
        self.connections.remove(identity);
        let server = self.url.origin().ascii_serialization();
        // Some servers take their key in the URL.
        let detail = format!("{error:#}").replace(self.url.as_str(), &server);
        let headers = self.headers.values().chain(identity.headers.iter().map(|(_, value)| value));
        let detail = scrub(&detail, &self.url, headers);
        tracing::warn!(run = %scope.run_id, server, detail, "an MCP server failed");
        UNREACHABLE.into()
    }
}

impl Connection {
    async fn tools(&self) -> anyhow::Result<Arc<[Tool]>> {
        let mut listing = self.listing.lock().await;
        if let Some((_, tools)) = listing.as_ref().filter(|(fetched, _)| fetched.elapsed() < LISTING_LIFE) {
            return Ok(tools.clone());
        }
        let listed = self.client.list_all_tools_with_max_pages(MAX_PAGES).await?.items.into_iter();
        let tools = listed.map(|tool| Tool {
            name: tool.name.into_owned(),
            description: tool.description.unwrap_or_default().into_owned(),
            parameters: Value::Object(Arc::unwrap_or_clone(tool.input_schema)),
        });
        Ok(listing.insert((Instant::now(), tools.collect())).1.clone())
    }
}

fn text_of(result: &CallToolResult) -> String {
    let blocks = result.content.iter().map(|block| {
        let block = serde_json::json!(block);
        let text = [&block["text"], &block["resource"]["text"], &block["uri"]].into_iter().find_map(Value::as_str);
        text.map_or_else(|| format!("[Content of type {}, which you cannot open.]", block["type"]), str::to_owned)
    });
    let text = blocks.reduce(|all, block| all + "\n" + &block);
    text.or_else(|| result.structured_content.as_ref().map(Value::to_string)).unwrap_or_default()
}
