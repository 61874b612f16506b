//! What the host keeps for one instance, and the limits on it.

use std::sync::Arc;

use helix_exchange::pipe::Writer;
use helix_exchange::{Exchange, Reply};
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::{WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};
use wasmtime_wasi_http::{WasiHttpCtx, WasiHttpCtxView, WasiHttpView};

use crate::bindings::log::Level;
use crate::capacity::Account;
use crate::convert::Files;
use crate::egress::Egress;
use crate::log::{GuestLog, LogStream};
use crate::memory::MemoryLimiter;
use crate::output::Output;
use crate::{Profile, bindings, cpu};

/// Bytes that one call may copy out of a guest: a model request with long messages of its own fits.
const MAX_CALL_BYTES: usize = 4 << 20;
/// These multiply with each other and with the sizes below, and the memory limit sees none of it.
const MAX_GUEST_HANDLES: usize = 4096;
const MAX_HOST_RESOURCES: usize = 1024;
const MAX_TASKS_AND_STREAMS: usize = 16_384;
const MAX_HEADER_BYTES: usize = 32 << 10;
const MAX_RANDOM_BYTES: u64 = 64 << 10;

/// Shared, because a read waits outside the store.
pub type SharedReply = Arc<Reply>;

pub struct GuestState {
    pub profile: Arc<Profile>,
    pub exchange: Arc<Exchange>,
    pub output: Arc<parking_lot::Mutex<Writer<Output>>>,
    pub table: ResourceTable,
    pub files: Files,
    memory: MemoryLimiter,
    // Most runs use none of these, so each is made on first use.
    log: Option<Arc<GuestLog>>,
    wasi: Option<Box<WasiCtx>>,
    http: Option<Box<(WasiHttpCtx, Egress)>>,
}

pub fn linker(engine: &Engine) -> wasmtime::Result<Linker<GuestState>> {
    let mut linker = Linker::new(engine);
    // Python and JavaScript import all of WASI 0.2 whether they use it or not. The context grants
    // no files, environment or sockets.
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi::p3::cli::add_to_linker(&mut linker)?;
    wasmtime_wasi::p3::clocks::add_to_linker(&mut linker)?;
    wasmtime_wasi::p3::random::add_to_linker(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p3::add_to_linker(&mut linker)?;
    bindings::Pipeline::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
    Ok(linker)
}

impl GuestState {
    pub fn store(
        sandbox: &crate::Sandbox,
        profile: Arc<Profile>,
        exchange: Exchange,
        output: Arc<parking_lot::Mutex<Writer<Output>>>,
        account: Arc<Account>,
    ) -> Store<GuestState> {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HOST_RESOURCES);
        let state = GuestState {
            memory: MemoryLimiter::new(sandbox.capacity.clone(), account, profile.memory),
            profile,
            exchange: Arc::new(exchange),
            output,
            table,
            files: Files::default(),
            log: None,
            wasi: None,
            http: None,
        };
        let mut store = Store::new(sandbox.linker.engine(), state);
        store.limiter(|state| &mut state.memory);
        store.set_hostcall_fuel(MAX_CALL_BYTES);
        store.set_max_component_handles(MAX_GUEST_HANDLES);
        if let Some(table) = store.concurrent_resource_table() {
            table.set_max_capacity(MAX_TASKS_AND_STREAMS);
        }
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|_| Ok(cpu::on_tick()));
        store
    }

    pub fn log(&mut self) -> &Arc<GuestLog> {
        self.log.get_or_insert_with(|| GuestLog::new(&self.profile.name, &self.exchange.scope.run_id))
    }
}

impl WasiView for GuestState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let log = self.log().clone();
        let ctx = self.wasi.get_or_insert_with(|| {
            let mut wasi = WasiCtxBuilder::new();
            wasi.stdout(LogStream::new(log.clone(), Level::Info))
                .stderr(LogStream::new(log, Level::Warn))
                .max_random_size(MAX_RANDOM_BYTES);
            Box::new(wasi.build())
        });
        WasiCtxView { ctx, table: &mut self.table }
    }
}

impl WasiHttpView for GuestState {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        let (ctx, hooks) = &mut **self.http.get_or_insert_with(|| {
            let mut ctx = WasiHttpCtx::new();
            ctx.set_field_size_limit(MAX_HEADER_BYTES);
            Box::new((ctx, Egress::new(self.profile.clone(), self.exchange.scope.clone())))
        });
        WasiHttpCtxView { ctx, hooks, table: &mut self.table }
    }
}
