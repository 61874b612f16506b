//! The host's side of the interfaces that a guest imports.

use std::convert::Infallible;
use std::sync::Arc;

use helix_exchange::{Capabilities, ChatRequest, Code, Exchange, Failure, Reply, Role, RouteRequest, names};
use wasmtime::Result;
use wasmtime::component::{Access, Accessor, FutureReader, HasSelf, Resource};

use crate::bindings::{data, files, log, model, routes, session, tools, transcript};
use crate::convert::parse_json;
use crate::state::{GuestState, SharedReply};

type State = HasSelf<GuestState>;

/// Session state is read on every run and shown to every step, so it has to stay small.
const MAX_STATE_BYTES: usize = 1 << 20;

impl GuestState {
    fn hand_over(&mut self, reply: Reply) -> Result<Resource<SharedReply>> {
        Ok(self.table.push(Arc::new(reply))?)
    }
}

/// What an import needs while it waits outside the store.
fn caller<T>(accessor: &Accessor<T, State>) -> (Arc<dyn Capabilities>, Arc<Exchange>) {
    accessor.with(|mut access| {
        let state = access.get();
        (state.profile.capabilities.clone(), state.exchange.clone())
    })
}

impl data::Host for GuestState {}

impl data::HostReply for GuestState {
    fn drop(&mut self, reply: Resource<SharedReply>) -> Result<()> {
        self.table.delete(reply)?;
        Ok(())
    }
}

impl<T> data::HostReplyWithStore<T> for State {
    async fn read(accessor: &Accessor<T, Self>, reply: Resource<SharedReply>) -> Result<Vec<data::Chunk>> {
        let reply = accessor.with(|mut access| access.get().table.get(&reply).cloned())?;
        loop {
            let batch = match reply.read().await {
                Ok(Some(batch)) => batch,
                Ok(None) => return Ok(vec![data::Chunk::Done]),
                Err(failure) => return Ok(vec![data::Chunk::Error(failure.into())]),
            };
            let batch: Vec<_> = accessor.with(|mut access| {
                let files = &mut access.get().files;
                batch.into_iter().filter_map(|chunk| files.chunk_for_guest(chunk)).collect()
            });
            if !batch.is_empty() {
                return Ok(batch);
            }
        }
    }
}

impl transcript::Host for GuestState {
    fn messages(&mut self) -> Result<Vec<data::Message>> {
        let messages = self.exchange.transcript.seen_by(&self.profile.name);
        Ok(messages.iter().filter_map(|message| self.files.message_for_guest(message)).collect())
    }
}

impl files::Host for GuestState {
    fn read(&mut self, id: u32, offset: u32, length: u32) -> Result<Vec<u8>> {
        let rest = self.files.bytes(id)?.get(offset as usize..).unwrap_or_default();
        Ok(rest[..rest.len().min(length as usize)].to_vec())
    }

    fn create(&mut self, media_type: String, name: Option<String>, bytes: Vec<u8>) -> Result<data::Media> {
        Ok(self.files.create(media_type, name, bytes)?)
    }
}

impl model::Host for GuestState {}

impl<T> model::HostWithStore<T> for State {
    fn chat(
        mut access: Access<'_, T, Self>,
        request: model::Request,
    ) -> Result<(Resource<SharedReply>, FutureReader<Result<model::Turn, data::Failure>>)> {
        let state = access.get();
        let mut messages = Vec::new();
        if request.with_transcript {
            messages = state.exchange.transcript.seen_by(&state.profile.name);
            // Only the pipeline may instruct the model.
            messages.retain(|message| message.role != Role::System);
        }
        for message in request.messages {
            messages.push(Arc::new(state.files.message_from_guest(message)?));
        }
        let request = ChatRequest {
            model: request.model,
            system: request.system,
            messages,
            tools: request.tools.into_iter().map(TryInto::try_into).collect::<Result<_, Failure>>()?,
            context_tokens: request.context_tokens,
            max_tokens: request.max_tokens,
            temperature: request.temperature,
        };
        let (reply, turn) = state.profile.capabilities.chat(&state.exchange, request);
        let reply = state.hand_over(reply)?;
        let turn = async { Ok::<_, Infallible>(turn.await.map(Into::into).map_err(Into::into)) };
        Ok((reply, FutureReader::new(access, turn)?))
    }
}

impl tools::Host for GuestState {
    fn call(&mut self, call: data::ToolCall) -> Result<Resource<SharedReply>> {
        self.hand_over(self.profile.capabilities.call_tool(&self.exchange, call.into()))
    }
}

impl<T> tools::HostWithStore<T> for State {
    async fn available(accessor: &Accessor<T, Self>) -> Result<Result<Vec<model::Tool>, data::Failure>> {
        let (capabilities, exchange) = caller(accessor);
        Ok(list_for_guest(capabilities.available_tools(&exchange).await))
    }

    async fn answered(accessor: &Accessor<T, Self>) -> Result<Result<Vec<data::ToolCall>, data::Failure>> {
        let (capabilities, exchange) = caller(accessor);
        Ok(list_for_guest(capabilities.answered_tool_calls(&exchange).await))
    }
}

fn list_for_guest<T, U: From<T>>(list: Result<Vec<T>, Failure>) -> Result<Vec<U>, data::Failure> {
    Ok(list?.into_iter().map(U::from).collect())
}

impl routes::Host for GuestState {
    fn call(&mut self, request: routes::Request) -> Result<Resource<SharedReply>> {
        let request = RouteRequest {
            target: request.target,
            body: request.body.map(|body| self.files.body_from_guest(body)).transpose()?,
            headers: request.headers,
            with_transcript: request.with_transcript,
        };
        self.hand_over(self.profile.capabilities.call_route(&self.exchange, request))
    }
}

impl session::Host for GuestState {}

impl<T> session::HostWithStore<T> for State {
    async fn get(accessor: &Accessor<T, Self>) -> Result<Result<String, data::Failure>> {
        let state = caller(accessor).1.session.get(names::SESSION_STATE).await;
        Ok(state.map(|state| state.unwrap_or_else(|| "null".into())).map_err(Into::into))
    }

    async fn compare_and_set(
        accessor: &Accessor<T, Self>,
        expected: String,
        next: String,
    ) -> Result<Result<bool, data::Failure>> {
        let (_, exchange) = caller(accessor);
        let swap = async {
            if next.len() > MAX_STATE_BYTES {
                return Err(Failure::new(Code::TooLarge, "Session state is limited to 1 MiB."));
            }
            let next = parse_json::<serde_json::Value>("session state", &next)?.to_string();
            let [expected, next] = [&expected, &next].map(|text| Some(text.as_str()).filter(|text| *text != "null"));
            exchange.session.compare_and_set(names::SESSION_STATE, expected, next).await
        };
        Ok(swap.await.map_err(Into::into))
    }
}

impl log::Host for GuestState {
    fn write(&mut self, level: log::Level, message: String) -> Result<()> {
        self.log().write(level, &message);
        Ok(())
    }
}
