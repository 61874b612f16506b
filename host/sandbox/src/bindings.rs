//! Rust types for `wit/pipeline.wit`.

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "pipeline",
    imports: {
        "helix:pipeline/model.chat": store | trappable,
        default: trappable,
    },
    exports: { default: async },
    with: { "helix:pipeline/data.reply": crate::state::SharedReply },
});

pub use self::helix::pipeline::{data, files, log, model, routes, session, tools, transcript};
