//! `helix-wasm-host sessions`: an operator's view of the store, also while hosts are using it.

mod export;

use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Context;
use clap::{ArgGroup, Args, Subcommand};
use helix_exchange::Message;

use super::args::{DataDir, OptionalConfig};
use super::examples;
use crate::app::ConfigFile;
use crate::session::{self, SessionsConfig, Store, ThreadInfo, ThreadKey, ThreadQuery};

#[derive(Args)]
pub struct SessionsArgs {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    config: OptionalConfig,
    #[command(flatten)]
    data: DataDir,
}

#[derive(Subcommand)]
enum Command {
    /// List threads, one to a line
    #[command(after_help = examples(&["sessions list", "sessions list --owner key:ada --json"]))]
    List {
        /// Only this owner's threads, last changed first
        #[arg(long)]
        owner: Option<String>,
        /// Print one JSON object to a line
        #[arg(long)]
        json: bool,
    },
    /// Print a thread's messages and records
    #[command(after_help = examples(&["sessions show trip-to-oslo --owner key:ada"]))]
    Show {
        /// A thread's id
        thread: String,
        /// The thread's owner, as `list` prints it
        #[arg(long)]
        owner: Option<String>,
    },
    /// Print threads as JSON Lines, files included: one thread, one owner's, or all
    #[command(after_help = examples(&["sessions export > all.jsonl", "sessions export --owner key:ada > ada.jsonl"]))]
    Export(Selection),
    /// Erase one thread, or all of an owner's threads and uploads
    #[command(group(ArgGroup::new("what").args(["thread", "owner"]).required(true).multiple(true)))]
    #[command(after_help = examples(&["sessions erase trip-to-oslo --owner key:ada", "sessions erase --owner key:ada"]))]
    Erase(Selection),
    /// Copy all that SQLite holds under --data-dir into the Redis that `sessions.store` names
    #[command(after_help = examples(&["sessions move --config helix.yaml --data-dir /var/lib/helix"]))]
    Move,
}

#[derive(Args)]
struct Selection {
    /// A thread's id
    thread: Option<String>,
    /// An owner, as `list` prints it
    #[arg(long)]
    owner: Option<String>,
}

pub async fn run(SessionsArgs { command, config, data }: SessionsArgs) -> anyhow::Result<()> {
    let config = config.path().map(ConfigFile::sessions).transpose()?.unwrap_or_default();
    let mut out = BufWriter::new(std::io::stdout());
    execute(command, &config, data.path(), &mut out).await?;
    Ok(out.flush()?)
}

async fn execute(
    command: Command,
    config: &SessionsConfig,
    data_dir: &Path,
    out: &mut impl Write,
) -> anyhow::Result<()> {
    let open = || session::open_existing(config, data_dir);
    match command {
        Command::List { owner, json } => list(&*open().await?, owner.as_deref(), json, out).await,
        Command::Show { thread, owner } => {
            let store = open().await?;
            show(&*store, &find(&*store, thread, owner).await?, out).await
        }
        Command::Export(Selection { thread: Some(thread), owner }) => {
            let store = open().await?;
            export::thread(&*store, find(&*store, thread, owner).await?, out).await
        }
        Command::Export(Selection { thread: None, owner }) => {
            let store = open().await?;
            each_thread(&*store, owner.as_deref(), async |info| export::thread(&*store, info, out).await).await
        }
        Command::Erase(Selection { thread: Some(thread), owner }) => {
            let store = open().await?;
            store.delete(&find(&*store, thread, owner).await?.key).await?;
            Ok(writeln!(out, "Threads erased: 1")?)
        }
        Command::Erase(Selection { thread: None, owner }) => {
            let owner = owner.filter(|owner| !owner.is_empty()).context("--owner is empty")?;
            Ok(writeln!(out, "Threads erased: {}", open().await?.erase_owner(&owner).await?)?)
        }
        Command::Move => session::move_to_redis(config, data_dir, out).await,
    }
}

async fn each_thread(
    store: &dyn Store,
    owner: Option<&str>,
    mut visit: impl AsyncFnMut(ThreadInfo) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut query = ThreadQuery { include_archived: true, ..ThreadQuery::default() };
    loop {
        let page = match owner {
            None | Some("") => store.all_threads(query.cursor.as_deref()).await?,
            Some(owner) => store.threads(owner, &query).await?,
        };
        for info in page.threads.into_iter().filter(|info| owner.is_none_or(|owner| owner == info.key.owner)) {
            visit(info).await?;
        }
        query.cursor = page.next;
        if query.cursor.is_none() {
            return Ok(());
        }
    }
}

async fn find(store: &dyn Store, id: String, owner: Option<String>) -> anyhow::Result<ThreadInfo> {
    let key = ThreadKey { owner: owner.unwrap_or_default(), id };
    store.describe(&key).await?.with_context(|| match key.owner.as_str() {
        "" => format!("there is no thread {:?} without an owner; if it has one, add --owner", key.id),
        owner => format!("{owner:?} has no thread {:?}", key.id),
    })
}

async fn list(store: &dyn Store, owner: Option<&str>, json: bool, out: &mut impl Write) -> anyhow::Result<()> {
    if json {
        return each_thread(store, owner, async |info| Ok(writeln!(out, "{}", serde_json::to_string(&info)?)?)).await;
    }
    writeln!(out, "{HEADING}")?;
    each_thread(store, owner, async |info| Ok(writeln!(out, "{}", row(&info))?)).await
}

const HEADING: &str = "UPDATED\tOWNER\tTHREAD\tAGENT\tARCHIVED\tTITLE";

fn row(info: &ThreadInfo) -> String {
    let updated = humantime::format_rfc3339_seconds(info.updated).to_string();
    let (archived, title) = (if info.archived { "yes" } else { "no" }, info.title.as_deref().unwrap_or_default());
    [&updated, &info.key.owner, &info.key.id, &info.agent, archived, title].map(printable).join("\t")
}

async fn show(store: &dyn Store, info: &ThreadInfo, out: &mut impl Write) -> anyhow::Result<()> {
    let thread = store.load(&info.key).await?;
    writeln!(out, "{HEADING}\n{}", row(info))?;
    let mut section = |heading: String, body: &str| {
        writeln!(out, "\n{}", printable(&heading))?;
        body.lines().try_for_each(|line| writeln!(out, "  {}", printable(line)))
    };
    for message in &thread.messages {
        section(format!("{:?} {}", message.role, message.id), &content(message))?;
    }
    for (name, value) in thread.records.iter().collect::<std::collections::BTreeMap<_, _>>() {
        section(format!("Record {name}"), value)?;
    }
    Ok(())
}

fn content(message: &Message) -> String {
    let text = Some(message.text().into_owned()).filter(|text| !text.is_empty());
    let files =
        message.files().map(|file| format!("[file {} {}]", file.media_type, file.name.as_deref().unwrap_or("")));
    let calls = message.tool_calls.iter().map(|call| format!("[call {} {}]", call.name, call.arguments));
    let card = message.card.iter().map(|card| format!("[surface {}]", card.surface_id));
    text.into_iter().chain(files).chain(calls).chain(card).collect::<Vec<_>>().join("\n")
}

/// Users wrote this text, so it must not move the cursor or start a row of its own.
fn printable(text: &str) -> String {
    text.chars().map(|char| if char.is_control() { char.escape_default().to_string() } else { char.into() }).collect()
}
