//! Reading request bodies, with one bound on the memory of all that are on their way in.

use std::time::Duration;

use bytes::Bytes;
use helix_exchange::{Code, Failure};
use http_body::Body as _;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::{Instant, timeout};

/// A body up to this costs no more than its connection's buffer, and so never waits for room.
const SMALL_BYTES: usize = 64 << 10;
/// The size of each pool below. An upload of the usual 10 MB limit fits in one, twice over.
const POOL_BYTES: usize = 20 << 20;
/// The connection reads ahead into buffers that grow with the body, up to about this.
const MAX_READ_AHEAD_BYTES: usize = 384 << 10;
/// Slower than any link that people upload over. A sender that keeps under it runs out of time.
const SLOWEST_BYTES_PER_SECOND: u64 = 8 << 10;
/// Several times what a thread of 10,000 messages holds.
const MAX_JSON_VALUES: usize = 500_000;
/// What a parsed value takes, with its key, however short its text.
const BYTES_PER_VALUE: usize = 100;

/// Charged as bytes arrive, so that slow senders hold only what they have sent.
static AS_IT_COMES: Semaphore = Semaphore::const_new(POOL_BYTES);
/// Once that is spent, bodies line up here for all that they still need, so that some can always finish.
static IN_ADVANCE: Semaphore = Semaphore::const_new(POOL_BYTES);

/// What a body holds of the two pools.
#[derive(Default)]
pub struct Room {
    so_far: Option<SemaphorePermit<'static>>,
    rest: Option<SemaphorePermit<'static>>,
}

impl Room {
    /// `most` is the size that the body may reach.
    async fn grow_to(&mut self, size: usize, most: usize, patience: Duration) -> Result<(), Failure> {
        if self.rest.is_none() {
            let [size, most] = [size, most].map(|bytes| bytes + (3 * bytes).min(MAX_READ_AHEAD_BYTES));
            let charged = self.so_far.as_ref().map_or(0, SemaphorePermit::num_permits);
            match (AS_IT_COMES.try_acquire_many((size - charged) as u32), &mut self.so_far) {
                (Ok(more), Some(so_far)) => so_far.merge(more),
                (Ok(first), so_far) => *so_far = Some(first),
                (Err(_), _) => {
                    let turn = timeout(patience, IN_ADVANCE.acquire_many((most - charged).min(POOL_BYTES) as u32));
                    let busy = || Failure::new(Code::Overloaded, "The host is busy with uploads. Try again shortly.");
                    self.rest = Some(turn.await.ok().and_then(Result::ok).ok_or_else(busy)?);
                }
            }
        }
        Ok(())
    }
}

/// `patience` is how long the sender may pause, and how long the body may wait for room.
pub async fn read(mut body: Incoming, limit: usize, patience: Duration, room: &mut Room) -> Result<Bytes, Failure> {
    let too_large = || {
        let limit = bytesize::ByteSize(limit as u64);
        Failure::new(Code::TooLarge, format!("The request is larger than this endpoint's limit of {limit}."))
    };
    let declared = body.size_hint().exact();
    let most = declared.unwrap_or(limit as u64);
    if most > limit as u64 {
        return Err(too_large());
    }
    let (mut buffer, mut time_left) = (Vec::new(), patience);
    while !body.is_end_stream() {
        let asked = Instant::now();
        let piece = match timeout(time_left, body.frame()).await {
            Err(_) => return Err(Failure::new(Code::RequestTimeout, "The request's body came too slowly.")),
            Ok(Some(Err(_))) => return Err(Failure::bad_request("The request's body was cut off.")),
            Ok(Some(Ok(frame))) => frame.into_data().unwrap_or_default(),
            Ok(None) => break,
        };
        if buffer.len() + piece.len() > limit {
            return Err(too_large());
        }
        if body.is_end_stream() && buffer.is_empty() && piece.len() <= SMALL_BYTES {
            return Ok(piece);
        }
        let earned = Duration::from_micros(piece.len() as u64 * 1_000_000 / SLOWEST_BYTES_PER_SECOND);
        time_left = (time_left.saturating_sub(asked.elapsed()) + earned).min(patience);
        let size = buffer.len() + piece.len();
        if declared.unwrap_or(size as u64) > SMALL_BYTES as u64 {
            room.grow_to(size, most as usize, patience).await?;
        }
        buffer.extend_from_slice(&piece);
    }
    Ok(buffer.into())
}

pub fn count_values(json: &[u8]) -> Result<usize, Failure> {
    helix_sandbox::count_json_values(json, MAX_JSON_VALUES)
        .map_err(|error| Failure::bad_request(format!("The request's JSON is refused: {error}.")))
}

/// Roughly the memory that a run holds for a JSON body. Zero for an ordinary one.
pub fn weight(bytes: usize, values: usize) -> usize {
    Some(bytes + values * BYTES_PER_VALUE).filter(|weight| *weight > SMALL_BYTES).unwrap_or(0)
}
