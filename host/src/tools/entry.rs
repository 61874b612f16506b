//! An entry of `tools:`, checked.

use std::time::Duration;

use super::config::{Approval, Builtin, ToolConfig};
use super::mcp::McpServer;
use crate::settings::{Mistake, Text};

/// The longest name that OpenAI takes.
const MAX_NAME_LENGTH: usize = 64;
/// Long enough to fetch a colleague, and short enough that the facts behind the call still hold.
const DEFAULT_APPROVAL_LIFE: Duration = Duration::from_secs(3600);
/// Keeps the expiry a date that can be written.
const LONGEST_APPROVAL_LIFE: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct Entry {
    pub kind: Kind,
    /// Empty for an MCP server, whose tools have their own.
    pub name: String,
    pub config: ToolConfig,
    line: u64,
}

pub enum Kind {
    Target(String),
    Mcp(Box<McpServer>),
    Builtin(Builtin),
}

impl Entry {
    pub fn new(config: &ToolConfig) -> Result<Entry, Mistake> {
        let (kind, own_name, line) = match (&config.target, &config.mcp, &config.builtin) {
            (Some(target), None, None) => (Kind::Target(target.to_string()), name_of_target(target), target.line),
            (None, Some(url), None) => (Kind::Mcp(Box::new(McpServer::new(url, config)?)), String::new(), url.line),
            (None, None, Some(builtin)) => (Kind::Builtin(builtin.value), builtin.name().to_owned(), builtin.line),
            (target, mcp, _) => {
                let line = target.as_ref().or(mcp.as_ref()).or(config.name.as_ref()).map_or(0, |text| text.line);
                return Err(Mistake {
                    line,
                    message: "give a tool exactly one of `target`, `mcp` and `builtin`".into(),
                });
            }
        };
        for written in config.name.iter().chain(&config.prefix) {
            if written.as_str().is_empty() || valid_name(written.as_str()) != written.as_str() {
                let rule = format!("use up to {MAX_NAME_LENGTH} letters, digits, `_` and `-`");
                return Err(written.mistake(format!("models refuse the tool name `{written}`; {rule}")));
            }
        }
        if let Some(schema) = config.parameters.as_ref().filter(|schema| schema.0["type"] != "object") {
            return Err(schema.mistake("`parameters` must be a JSON Schema with `type: object`"));
        }
        let name = config.name.as_ref().map_or(own_name, Text::to_string);
        let entry = Entry { kind, name, config: config.clone(), line };
        entry.check_settings_apply()?;
        Ok(entry)
    }

    fn check_settings_apply(&self) -> Result<(), Mistake> {
        let config = &self.config;
        let (is_target, is_mcp) = (config.target.is_some(), config.mcp.is_some());
        let binds = !config.bind.arguments.is_empty() || !config.bind.headers.is_empty();
        let needs_approval = config.approval == Approval::Required;
        let settings = [
            ("name", config.name.is_some(), !is_mcp, "a single tool; an MCP server takes `prefix`"),
            ("description", config.description.is_some(), !is_mcp, "a single tool"),
            ("parameters", config.parameters.is_some(), is_target, "a `target`"),
            ("transcript", config.transcript, is_target, "a `target`"),
            ("bind", binds, is_target || is_mcp, "a `target` or an `mcp` server"),
            ("headers", !config.headers.is_empty(), is_mcp, "an `mcp` server"),
            ("forward-token", config.forward_token, is_mcp, "an `mcp` server"),
            ("only", !config.only.is_empty(), is_mcp, "an `mcp` server"),
            ("prefix", config.prefix.is_some(), is_mcp, "an `mcp` server"),
            ("approval-expires", config.approval_expires.is_some(), needs_approval, "`approval: required`"),
        ];
        match settings.iter().find(|(_, is_set, applies, _)| *is_set && !applies) {
            Some((setting, _, _, place)) => Err(self.mistake(format!("`{setting}` goes only with {place}"))),
            None => Ok(()),
        }
    }

    pub fn mistake(&self, message: String) -> Mistake {
        Mistake { line: self.line, message }
    }

    /// How long an approval stays open, if the tool needs one.
    pub fn approval_life(&self) -> Option<Duration> {
        let life = self.config.approval_expires.unwrap_or(DEFAULT_APPROVAL_LIFE).min(LONGEST_APPROVAL_LIFE);
        (self.config.approval == Approval::Required).then_some(life)
    }

    /// The names that are known without asking a server.
    pub fn written_names(&self) -> Vec<String> {
        match self.kind {
            Kind::Mcp(_) => self.config.only.iter().map(|name| self.name_of_remote(name.as_str())).collect(),
            _ => vec![self.name.clone()],
        }
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.written_names().iter().any(|written| written == name)
    }

    pub fn shares_server(&self, other: &Entry) -> bool {
        matches!((&self.kind, &other.kind), (Kind::Mcp(own), Kind::Mcp(other)) if own.url == other.url)
    }

    pub fn names_remote(&self, remote: &str) -> bool {
        self.config.only.iter().any(|name| name.as_str() == remote)
    }

    /// What the model calls one of an MCP server's tools.
    pub fn name_of_remote(&self, remote: &str) -> String {
        valid_name(&format!("{}{remote}", self.config.prefix.as_ref().map_or("", Text::as_str)))
    }
}

fn name_of_target(target: &Text) -> String {
    let id = target.as_str().split_once("://").map_or(target.as_str(), |(_, id)| id);
    valid_name(id.split('?').next().unwrap_or(id))
}

fn valid_name(name: &str) -> String {
    let valid = |letter: char| if letter.is_ascii_alphanumeric() || letter == '-' { letter } else { '_' };
    name.chars().take(MAX_NAME_LENGTH).map(valid).collect()
}
