//! Breaks the rules on request, to test the host. The message is a command and, for some, an argument.
//!
//! | Message | What it does |
//! |---|---|
//! | `spin` | Says `spinning`, then computes without end |
//! | `burn MS` | Computes for that long, then says `burnt` |
//! | `trap` | Says `par`, then traps |
//! | `recurse` | Overflows the stack |
//! | `alloc` | Fills memory without end |
//! | `hold MIB` | Fills that much, says `holding`, and sleeps |
//! | `flood [BYTES]` | Writes chunks of that size (1,024) without end |
//! | `huge [BYTES]` | Writes one chunk of that size (16 MiB) |
//! | `sleep [MS]` | Says `sleeping`, sleeps that long (for ever), and says `awake` |
//! | `tick` | Says `tick` every 100 ms without end |
//! | `leak handles`, `leak resources`, `leak files` | Takes them and never gives them back |
//! | `log` | Floods the log, stdout and stderr, then says `logged` |
//! | `snoop` | Says as JSON what it can see of the machine |
//! | `close` | Says `par`, then closes its stream without `done` |
//! | `chunks LIST` | Writes exactly these: see [`script`] |
//! | Anything else | Says it back |

mod script;

use std::hint::black_box;
use std::time::{Duration, Instant};

use helix::{Exchange, Output, json, raw};

const FOREVER: Duration = Duration::from_secs(1 << 30);

#[helix::pipeline]
async fn misbehave(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let message = exchange.text();
    let (command, argument) = message.split_once(' ').unwrap_or((&message, ""));
    let number = argument.parse::<usize>().ok();
    let time = number.map_or(FOREVER, |millis| Duration::from_millis(millis as u64));
    let say = async |text: &str| raw::write(out, raw::Chunk::Text(text.into())).await;
    match command {
        "spin" => {
            say("spinning").await;
            loop {
                black_box(());
            }
        }
        "burn" => {
            let start = Instant::now();
            while start.elapsed() < time {}
            say("burnt").await;
        }
        "trap" => {
            say("par").await;
            std::process::abort();
        }
        "recurse" => _ = black_box(recurse(0)),
        "alloc" => loop {
            fill(1);
        },
        "hold" => {
            fill(number.unwrap_or(1));
            say("holding").await;
            std::thread::sleep(FOREVER);
        }
        "flood" => loop {
            out.text("x".repeat(number.unwrap_or(1024))).await?;
        },
        "huge" => raw::write(out, raw::Chunk::Text("x".repeat(number.unwrap_or(16 << 20)))).await,
        "sleep" => {
            say("sleeping").await;
            std::thread::sleep(time);
            say("awake").await;
        }
        "tick" => loop {
            say("tick").await;
            std::thread::sleep(Duration::from_millis(100));
        },
        "leak" => loop {
            match argument {
                "handles" => std::mem::forget(helix::bindings::wit_stream::new::<raw::Chunk>()),
                "resources" => std::mem::forget(wasip2::clocks::monotonic_clock::subscribe_duration(u64::MAX)),
                _ => drop(helix::files::create("text/plain", None, b"leaked")),
            }
        },
        "log" => {
            helix::log::info(format!("forged\nERROR \u{1b}[2J{}", "x".repeat(100_000)));
            for line in 0..1000 {
                helix::log::warn(format!("logged {line}"));
                println!("printed {line}");
                eprintln!("complained {line}");
            }
            say("logged").await;
        }
        "snoop" => {
            let seen = json!({
                "environment": std::env::vars().count(),
                "arguments": std::env::args().count(),
                "folders": wasip2::filesystem::preopens::get_directories().len(),
                "listens": std::net::TcpListener::bind("127.0.0.1:0").is_ok(),
                "headers": exchange.headers,
            });
            say(&seen.to_string()).await;
        }
        "close" => {
            say("par").await;
            raw::close(out).await
        }
        "chunks" => script::play(argument, out).await?,
        _ => say(&message).await,
    }
    Ok(())
}

/// Touches every page, so that the memory is really taken.
fn fill(mebibytes: usize) {
    black_box(vec![1u8; mebibytes << 20].leak());
}

/// Keeps nothing in linear memory, so that it is the machine's stack that runs out.
#[inline(never)]
fn recurse(depth: u64) -> u64 {
    if depth == u64::MAX { 0 } else { recurse(depth + 1).rotate_left(3) ^ depth }
}
