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
//! | `leak KIND [N]` | Takes that many (without end) `handles`, `resources` or `files`, keeps them, and says `leaked` |
//! | `random BYTES` | Reads that many random bytes at once, and says how many it got |
//! | `table` | Says what [`grow_table`] gives, without end |
//! | `stain`, `stains` | Leaves marks in new memory; says how many it finds in new memory |
//! | `log` | Floods the log, stdout and stderr, then says `logged` |
//! | `snoop` | Says as JSON what it can see of the machine |
//! | `close` | Says `par`, then closes its stream without `done` |
//! | `chunks LIST` | Writes exactly these: see [`script`] |
//! | Anything else | Says it back |

mod script;

use std::hint::black_box;
use std::mem::forget;
use std::time::{Duration, Instant};

use helix::{Exchange, Output, json, raw};
use wasip2::sockets::instance_network::instance_network;
use wasip2::sockets::network::{IpAddressFamily, IpSocketAddress, Ipv4SocketAddress};
use wasip2::sockets::{ip_name_lookup, tcp_create_socket, udp_create_socket};

const FOREVER: Duration = Duration::from_secs(1 << 30);
const LOOPBACK: IpSocketAddress = IpSocketAddress::Ipv4(Ipv4SocketAddress { port: 0, address: (127, 0, 0, 1) });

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
        "leak" => {
            let (kind, count) = argument.split_once(' ').unwrap_or((argument, ""));
            leak(kind, count.parse().unwrap_or(usize::MAX));
            say("leaked").await;
        }
        "random" => say(&wasip2::random::random::get_random_bytes(number.unwrap_or(1) as u64).len().to_string()).await,
        "table" => loop {
            say(&format!("{},", grow_table())).await;
        },
        "stain" => {
            let page = new_memory();
            page.fill(1);
            black_box(page);
        }
        "stains" => say(&new_memory().iter().filter(|byte| **byte != 0).count().to_string()).await,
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
                "tcp": tcp_create_socket::create_tcp_socket(IpAddressFamily::Ipv4)
                    .and_then(|socket| socket.start_bind(&instance_network(), LOOPBACK))
                    .is_ok(),
                "udp": udp_create_socket::create_udp_socket(IpAddressFamily::Ipv4)
                    .and_then(|socket| socket.start_bind(&instance_network(), LOOPBACK))
                    .is_ok(),
                "dns": ip_name_lookup::resolve_addresses(&instance_network(), "localhost").is_ok(),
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

fn leak(kind: &str, count: usize) {
    match kind {
        // Each has two ends.
        "handles" => (0..count / 2).for_each(|_| forget(helix::bindings::wit_stream::new::<raw::Chunk>())),
        // A timer and its pollable are two.
        "resources" => {
            (0..count / 2).for_each(|_| forget(wasip2::clocks::monotonic_clock::subscribe_duration(u64::MAX)))
        }
        _ => (0..count).for_each(|_| drop(helix::files::create("text/plain", b"leaked", None))),
    }
}

/// Rust cannot write `table.grow`, so the test puts it in the place of this constant.
#[inline(never)]
fn grow_table() -> i64 {
    black_box(0x4000_0000_0000_0000 | 0x7ab1e)
}

/// A page as the host gives it, which the allocator has not seen.
fn new_memory() -> &'static mut [u8] {
    const PAGE: usize = 64 << 10;
    #[cfg(target_arch = "wasm32")]
    // SAFETY: the page is new, and nothing else knows of it.
    return unsafe { std::slice::from_raw_parts_mut((std::arch::wasm32::memory_grow(0, 1) * PAGE) as *mut u8, PAGE) };
    #[cfg(not(target_arch = "wasm32"))]
    vec![0; PAGE].leak()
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
