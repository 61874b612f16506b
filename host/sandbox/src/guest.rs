//! One component, and one run of it.

use std::sync::Arc;

use helix_exchange::pipe::{Reader, WINDOW, Writer, pipe};
use helix_exchange::{Body, Code, Exchange, Failure, RunScope, Sink, Tool};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;
use tracing::Instrument;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{Component, ResourceTableError};
use wasmtime::{PoolConcurrencyLimitError, Store, Trap};

use crate::bindings::PipelinePre;
use crate::output::{Output, OutputConsumer};
use crate::state::GuestState;
use crate::{LoadError, Profile, Sandbox, capacity, trace};

/// A compiled and linked component. Cheap to clone.
#[derive(Clone)]
pub struct Guest(Arc<Linked>);

struct Linked {
    sandbox: Arc<Sandbox>,
    pipeline: PipelinePre<GuestState>,
    slots: u32,
}

impl Guest {
    pub(crate) fn new(sandbox: Arc<Sandbox>, component: &Component, slots: u32) -> Result<Guest, LoadError> {
        let pipeline = sandbox.linker.instantiate_pre(component).and_then(PipelinePre::new);
        let pipeline = pipeline.map_err(|error| LoadError::WrongWorld(format!("{error:#}")))?;
        Ok(Guest(Arc::new(Linked { sandbox, pipeline, slots })))
    }

    /// The interfaces whose functions it imports, such as `helix:pipeline/model@0.1.0`.
    pub fn imports(&self) -> Vec<String> {
        let component = self.0.pipeline.instance_pre().component();
        let engine = component.engine();
        let is_function = |item: &ComponentItem| matches!(item, ComponentItem::ComponentFunc(_));
        let has_functions = |item: &ComponentItem| match item {
            ComponentItem::ComponentInstance(instance) => {
                instance.exports(engine).any(|(_, item)| is_function(&item.ty))
            }
            other => is_function(other),
        };
        let component = component.component_type();
        component.imports(engine).filter(|(_, item)| has_functions(&item.ty)).map(|(name, _)| name.to_owned()).collect()
    }

    /// Runs a fresh instance and writes its output to `out`, with relays expanded. The instance is
    /// freed as soon as it has written its last chunk, or when this future is dropped.
    pub async fn run(&self, profile: &Arc<Profile>, exchange: Exchange, out: &mut dyn Sink) -> Result<(), Failure> {
        let (writer, output) = pipe(WINDOW);
        let span = trace::guest_span(&profile.name);
        let _instance = span.in_scope(|| self.spawn(profile, exchange, writer, call_run));
        forward(output, out).await.inspect_err(|failure| trace::record_failure(&span, failure))
    }

    /// The pipeline as a tool, with no name; None if it does not describe itself as one.
    pub async fn describe(&self, profile: &Arc<Profile>) -> Result<Option<Tool>, Failure> {
        // The answer is kept for all callers, so it is given nothing of any, and no calls to spend.
        let exchange = Exchange::new(Body::Text(String::new()), Arc::new(RunScope::new("describe".into(), 0, 0, 0)));
        let (send, description) = oneshot::channel();
        let (writer, end) = pipe(WINDOW);
        let _instance = self.spawn(profile, exchange, writer, |guest, mut store| async move {
            let pipeline = guest.0.pipeline.instantiate_async(&mut store).await?;
            _ = send.send(pipeline.call_describe(&mut store).await?);
            Ok(())
        });
        end.read().await?;
        description.await.map_err(|_| Failure::internal())?.map(Tool::try_from).transpose()
    }

    /// Gives a new store to `call` in a task of its own, so that a panic in the runtime ends this
    /// run only. However `call` ends, `writer` is closed with the outcome.
    fn spawn<F>(
        &self,
        profile: &Arc<Profile>,
        exchange: Exchange,
        writer: Writer<Output>,
        call: impl FnOnce(Guest, Store<GuestState>) -> F + Send + 'static,
    ) -> AbortOnDropHandle<()>
    where
        F: Future<Output = wasmtime::Result<()>> + Send + 'static,
    {
        let (guest, profile, writer) = (self.clone(), profile.clone(), Arc::new(Mutex::new(writer)));
        let task = async move {
            let (sandbox, scope) = (&guest.0.sandbox, exchange.scope.clone());
            let end = async {
                let account = sandbox.capacity.account(&profile.name);
                let slots = sandbox.capacity.take_slots(guest.0.slots, &scope, &profile.name, &account).await?;
                let store = GuestState::store(sandbox, profile.clone(), exchange, writer.clone(), account.clone());
                let call = Box::pin(call(guest.clone(), store));
                let (name, scope) = (profile.clone(), scope.clone());
                let explained = async move {
                    // Held here, so that they are free no sooner than the store that `call` owns.
                    let _slots = slots;
                    call.await.map_err(|error| explain(&error, &name.name, &scope.run_id))
                };
                sandbox.scheduler.run(profile.cpu, &account.turns, explained).await
            };
            let end = end.await;
            writer.lock().close(end);
        };
        // Boxed, since a task's memory lasts as long as its handle, and that outlives the guest in a relay.
        AbortOnDropHandle::new(tokio::spawn(Box::pin(task.in_current_span())))
    }
}

async fn forward(output: Reader<Output>, out: &mut dyn Sink) -> Result<(), Failure> {
    while let Some(batch) = output.read().await? {
        for item in batch {
            match item {
                Output::Chunk(chunk) => out.push(chunk)?,
                Output::Relay(reply) => {
                    out.flush().await;
                    reply.relay(out).await?;
                }
            }
        }
        out.flush().await;
    }
    Ok(())
}

async fn call_run(guest: Guest, mut store: Store<GuestState>) -> wasmtime::Result<()> {
    let pipeline = guest.0.pipeline.instantiate_async(&mut store).await?;
    let state = store.data_mut();
    let exchange = state.files.exchange_for_guest(&state.exchange, &state.profile.config);
    let (tell, ended) = oneshot::channel();
    let run = store.run_concurrent(async |accessor| {
        let chunks = pipeline.call_run(accessor, exchange).await?;
        accessor.with(|store| chunks.pipe(store, OutputConsumer { ended: Some(tell) }))?;
        let unfinished = |_| Failure::new(Code::InvalidOutput, "The pipeline closed its output before it was done.");
        wasmtime::error::Ok(ended.await.map_err(unfinished)?)
    });
    run.await?
}

/// Words for the client. Wasmtime's own, with the backtrace, go to the log.
fn explain(error: &wasmtime::Error, pipeline: &str, run: &str) -> Failure {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.clone();
    }
    let detail = format!("{error:#}");
    tracing::warn!(%pipeline, %run, "The guest trapped: {}", helix_exchange::OneLine(&detail));
    if error.is::<PoolConcurrencyLimitError>() {
        return capacity::full();
    }
    // Wasmtime has a type for a full table of the host's, and only words for one of the guest's.
    if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) || detail.contains("handle limit exceeded") {
        return Failure::new(Code::MemoryLimit, "The pipeline held too many handles at once.");
    }
    match error.downcast_ref::<Trap>() {
        Some(Trap::StackOverflow) => Failure::new(Code::GuestTrap, "The pipeline overflowed its stack."),
        None if detail.contains("fuel") => {
            Failure::new(Code::OutputLimit, "The pipeline passed the host more than 4 MiB in one piece.")
        }
        _ => Failure::new(Code::GuestTrap, "The pipeline crashed. The host's log has the details."),
    }
}
