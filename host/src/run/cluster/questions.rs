//! What hosts ask each other. Hosts of different versions meet during an upgrade, so cases are only ever added.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The longest that either side of a reading stays silent.
pub const READ_WAIT: Duration = Duration::from_secs(2);

/// A lease is known by its number.
#[derive(Serialize, Deserialize)]
pub enum Question {
    /// A new run wants the thread. Answered with whether it is refused, once the runs that nobody
    /// is reading have stopped and stored their partial answers.
    MakeWay {
        leases: Vec<u64>,
        exclusive: bool,
    },
    /// Answered with whether each has ended.
    Ended {
        leases: Vec<u64>,
    },
    /// Answered with whether any was running, once all have stored their partial answers.
    Stop {
        leases: Vec<u64>,
    },
    /// Adds a reader to the run. Answered with its `Opening`, or null if it cannot be followed.
    Follow {
        lease: u64,
        reader: String,
        even_ended: bool,
    },
    /// Answered with the reader's next events, or null if it is unknown. One is asked at a time and
    /// none twice, so events can be neither missed nor doubled.
    Read {
        reader: String,
    },
    /// The reader is there, but its client is behind.
    Wait {
        reader: String,
    },
    Leave {
        reader: String,
    },
}
