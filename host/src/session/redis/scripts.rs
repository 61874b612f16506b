//! The Lua scripts, each of which Redis runs as one step.

use std::sync::LazyLock;

use redis::Script;

/// `flags` are Redis's own. With none, a Redis that is full or read-only refuses the script whole.
macro_rules! script {
    ($name:ident, $flags:literal = $($file:literal),+) => {
        pub static $name: LazyLock<Script> =
            LazyLock::new(|| Script::new(concat!("#!lua flags=", $flags, "\n", $(include_str!(concat!("scripts/", $file, ".lua"))),+)));
    };
}

script!(READ, "no-writes" = "read");
script!(COMMIT, "" = "thread", "commit");
script!(SET_RECORD, "" = "swap", "thread", "set-record");
script!(EDIT, "" = "thread", "edit");
script!(INDEX, "" = "index");
script!(PUT_PIECE, "" = "put-piece");
script!(RESERVE_UPLOAD, "" = "reserve-upload");
script!(SET_FIELD, "" = "swap", "set-field");
script!(ADMIT, "" = "admit");
script!(HOLD, "" = "hold");
// A full Redis must not make hosts look dead, or their runs unstoppable.
script!(BEAT, "allow-oom" = "beat");
script!(POST, "allow-oom" = "post");
