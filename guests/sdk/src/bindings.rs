//! The `helix:pipeline` world, as wit-bindgen generates it.
#![expect(clippy::too_many_arguments, reason = "the generated export takes a flattened record")]

wit_bindgen::generate!({
    path: "../../wit",
    world: "pipeline",
    pub_export_macro: true,
    additional_derives: [PartialEq],
    additional_derives_ignore: ["chunk"],
});

pub use self::helix::pipeline::{data, files, log, model, routes, session, tools, transcript};
