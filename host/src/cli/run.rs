//! `run`: one exchange, streamed to the terminal.

use std::io::{IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use bytesize::ByteSize;
use clap::Args;
use helix_exchange::{Blob, Drawing, Event, File, Message, OneLine, Outcome, Part, Role, Source, new_id};

use super::args::{DEFAULT_CONFIG, FolderArgs};
use crate::app::{ConfigFile, Host, Loaded};
use crate::run::{Memory, RunRequest};
use crate::workflow::Workflow;

/// More than an endpoint is likely to be set to take, and little enough to hold in memory.
const MAX_INPUT: ByteSize = ByteSize::mib(100);

#[derive(Args)]
pub struct RunArgs {
    /// A target such as wasm://triage or agent://helper, a workflow's id, or a .wasm file to run with no grants
    target: String,
    /// The user's message, or - to read it from standard input
    message: String,
    /// A file to attach. May be given several times
    #[arg(long = "file", short, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The YAML file
    #[arg(long, short, value_name = "FILE", default_value = DEFAULT_CONFIG)]
    config: PathBuf,
    #[command(flatten)]
    folders: FolderArgs,
}

pub async fn run(args: RunArgs) -> anyhow::Result<()> {
    let mut request = RunRequest::new(None, None, Memory::None);
    request.messages.push(message(&args)?);
    let is_component = args.target.ends_with(".wasm") && !args.target.contains("://");
    let file = ConfigFile::open(if is_component { Path::new(&args.target) } else { &args.config })?;
    let host = Host::without_store(&file, &args.folders.folders())?;
    let loaded = host.load(file).await?;
    let workflow = find(&loaded, if is_component { "wasm://main" } else { &args.target })?;
    let mut events = host.runs.start(&loaded.settings, workflow, None, request).await?;

    let mut terminal = Terminal { is_mid_line: false, outcome: None };
    loop {
        // Shown outside the poll, which holds up the run while it lasts.
        let mut batch = Vec::new();
        let poll = std::future::poll_fn(|context| events.poll_events(context, |event| batch.push(event.clone())));
        let has_ended = poll.await;
        batch.into_iter().try_for_each(|event| terminal.show(event))?;
        std::io::stdout().flush()?;
        if has_ended {
            return terminal.finish();
        }
    }
}

fn message(RunArgs { message, files, .. }: &RunArgs) -> anyhow::Result<Message> {
    let text = match message.as_str() {
        "-" => String::from_utf8(read(std::io::stdin())?).context("the message is not UTF-8; attach it with --file")?,
        text => text.to_owned(),
    };
    let mut message = Message::of_text(new_id(), Role::User, text);
    for path in files {
        let bytes = std::fs::File::open(path).map_err(Into::into).and_then(read);
        message.parts.push(Part::File(File {
            name: path.file_name().map(|name| name.to_string_lossy().into_owned()),
            media_type: mime_guess::from_path(path).first_or_octet_stream().to_string(),
            source: Source::Blob(Blob::new(bytes.with_context(|| format!("cannot read {}", path.display()))?.into())),
        }));
    }
    Ok(message)
}

fn read(input: impl Read) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MAX_INPUT.as_u64() + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_INPUT.as_u64(), "it is larger than {MAX_INPUT}");
    Ok(bytes)
}

/// By its URI, else by a workflow's id, else by a pipeline's or an agent's if only one has that id.
fn find<'a>(loaded: &'a Loaded, name: &str) -> anyhow::Result<&'a Arc<Workflow>> {
    if let Some(workflow) = loaded.workflow(name) {
        return Ok(workflow);
    }
    let mut by_id =
        ["wasm", "agent"].into_iter().filter_map(|scheme| loaded.targets.get(&format!("{scheme}://{name}")));
    if let (Some(workflow), None) = (by_id.next(), by_id.next()) {
        return Ok(workflow);
    }
    let served = loaded.routes.iter().map(|route| route.workflow.id.as_str());
    let known = loaded.targets.keys().map(String::as_str).chain(served).collect::<Vec<_>>().join(", ");
    let path = loaded.file.path.display();
    ensure!(!known.is_empty(), "`{name}` is no target in {path}, which has none");
    bail!("`{name}` is no target in {path}; these are: {known}")
}

/// The answer goes to stdout, and all else to stderr, so that the answer can be piped.
struct Terminal {
    is_mid_line: bool,
    outcome: Option<Outcome>,
}

impl Terminal {
    fn show(&mut self, event: Event) -> anyhow::Result<()> {
        match event {
            Event::Text(text) => self.write(&text)?,
            Event::TextEnd => self.end_line()?,
            Event::Drawn(drawn) => {
                let json = match &drawn.drawing {
                    Drawing::Surface(surface) => serde_json::to_string(surface)?,
                    Drawing::Messages(messages) => serde_json::to_string(messages)?,
                };
                self.end_line()?;
                self.write(&(json + "\n"))?;
            }
            Event::Reasoning(text) => eprint!("{}", printable(&text)),
            Event::ReasoningStart(_) => eprint!("[reasoning] "),
            Event::ReasoningEnd => eprintln!(),
            Event::ToolCallEnd(call) => self.note("tool call", &format!("{} {}", call.name, call.arguments))?,
            Event::ToolResult(result) => self.note("tool result", &result.1.content)?,
            Event::State(state) => self.note("state", &state.to_string())?,
            Event::StatePatch(patch) => self.note("state patch", &patch.to_string())?,
            Event::StepStarted(step) => self.note("step", &step)?,
            Event::Custom(custom) => self.note("custom", &format!("{} {}", custom.0, custom.1))?,
            Event::Ended(ending) => self.outcome = Some(ending.outcome),
            _ => {}
        }
        Ok(())
    }

    fn write(&mut self, text: &str) -> std::io::Result<()> {
        let mut out = std::io::stdout();
        self.is_mid_line = !text.ends_with('\n');
        if out.is_terminal() { write!(out, "{}", printable(text)) } else { out.write_all(text.as_bytes()) }
    }

    fn end_line(&mut self) -> std::io::Result<()> {
        if self.is_mid_line { self.write("\n") } else { Ok(()) }
    }

    fn note(&mut self, kind: &str, text: &str) -> std::io::Result<()> {
        self.end_line()?;
        writeln!(std::io::stderr(), "[{kind}] {}", OneLine(text))
    }

    fn finish(mut self) -> anyhow::Result<()> {
        self.end_line()?;
        match self.outcome.take() {
            Some(Outcome::Success(_)) => Ok(()),
            Some(Outcome::Failed(failure)) => bail!("{} ({})", OneLine(&failure.message), failure.code),
            Some(Outcome::Interrupted(questions)) => {
                questions.iter().try_for_each(|it| self.note("question", it.message.as_ref().unwrap_or(&it.reason)))?;
                bail!("the run stopped to ask a question, which takes a front end to answer")
            }
            Some(Outcome::Cancelled) | None => bail!("the run was cancelled"),
        }
    }
}

/// A model's text must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|character: char| character.is_control() && !matches!(character, '\n' | '\t'), "")
}
