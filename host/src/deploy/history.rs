//! The versions of one deployed name. Its serde form is the stored form.

use std::time::SystemTime;

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};

/// Raised when a host that knows only the old form would misread the new.
const FORMAT: u32 = 1;
/// Enough to get behind a bad week. Ten Python guests take 200 MB.
const KEPT_VERSIONS: usize = 10;
/// As many digits as people compare by eye, and too many to clash by chance.
const SHORT_DIGEST: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    /// The component's SHA-256, in hex.
    pub digest: String,
    pub size: u64,
    #[serde(with = "humantime_serde")]
    pub deployed: SystemTime,
    pub signature: Option<String>,
    /// Later rollbacks pass over it.
    pub rolled_back: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    format: u32,
    /// An index into `versions`.
    live: usize,
    /// Newest first.
    versions: Vec<Version>,
}

pub fn short(digest: &str) -> &str {
    digest.get(..SHORT_DIGEST).unwrap_or(digest)
}

impl History {
    pub fn parse(stored: &str) -> anyhow::Result<History> {
        let damaged = "its record in the store is damaged; `remove` it and deploy it again";
        let stored: serde_json::Value = serde_json::from_str(stored).context(damaged)?;
        let is_newer = stored["format"].as_u64() > Some(FORMAT.into());
        ensure!(!is_newer, "a newer helix-wasm-host wrote its record in the store; upgrade this one");
        History::deserialize(stored).ok().filter(|history| history.live < history.versions.len()).context(damaged)
    }

    pub fn live(&self) -> &Version {
        &self.versions[self.live]
    }

    pub fn versions(&self) -> &[Version] {
        &self.versions
    }

    pub fn is_full(&self) -> bool {
        self.versions.len() >= KEPT_VERSIONS
    }

    /// Makes `version` the newest, and live. Content that was deployed before moves up.
    pub fn with_new(earlier: Option<History>, version: Version) -> History {
        let mut versions = earlier.map(|history| history.versions).unwrap_or_default();
        versions.retain(|kept| kept.digest != version.digest);
        versions.insert(0, version);
        if versions.len() > KEPT_VERSIONS {
            // A run of bad versions must not push out the good one to go back to.
            versions.remove(versions.iter().rposition(|kept| kept.rolled_back).unwrap_or(KEPT_VERSIONS));
        }
        History { format: FORMAT, live: 0, versions }
    }

    /// Goes to the version whose digest begins with `to`, or else to the one that was live before.
    pub fn rolled_back(mut self, to: Option<&str>) -> anyhow::Result<History> {
        let target = match to {
            Some(prefix) => self.find(prefix)?,
            None => (self.live + 1..self.versions.len())
                .find(|&index| !self.versions[index].rolled_back)
                .context("there is no earlier version to go back to; `list` shows those that --to can name")?,
        };
        self.versions[..target].iter_mut().for_each(|newer| newer.rolled_back = true);
        self.versions[target].rolled_back = false;
        Ok(History { live: target, ..self })
    }

    fn find(&self, prefix: &str) -> anyhow::Result<usize> {
        let digits = prefix.trim_start_matches("sha256:").to_ascii_lowercase();
        let mut found = (0..self.versions.len()).filter(|&index| self.versions[index].digest.starts_with(&digits));
        match (found.next(), found.next()) {
            (Some(index), None) => Ok(index),
            (None, _) => bail!("no version begins with {prefix:?}; `list` shows those that are kept"),
            _ => bail!("several versions begin with {prefix:?}; give more of its digits"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deploy(history: Option<History>, digest: &str) -> History {
        let (digest, deployed) = (digest.to_owned(), SystemTime::UNIX_EPOCH);
        History::with_new(history, Version { digest, size: 1, deployed, signature: None, rolled_back: false })
    }

    fn deploy_all(digests: &str) -> History {
        digests.split(' ').fold(None, |history, digest| Some(deploy(history, digest))).unwrap()
    }

    fn digests(history: &History) -> String {
        history.versions().iter().map(|version| version.digest.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_rollback_passes_over_what_was_rolled_back() {
        let history = deploy(Some(deploy_all("a b").rolled_back(None).unwrap()), "c").rolled_back(None).unwrap();
        assert_eq!(history.live().digest, "a");
        assert!(history.clone().rolled_back(None).unwrap_err().to_string().contains("no earlier version"));
        assert_eq!(history.rolled_back(Some("sha256:B")).unwrap().live().digest, "b");
    }

    #[test]
    fn a_version_is_named_by_digits_that_only_it_has() {
        let history = deploy_all("aa ab");
        assert!(history.clone().rolled_back(Some("a")).unwrap_err().to_string().contains("several"));
        assert!(history.rolled_back(Some("c")).unwrap_err().to_string().contains("no version"));
    }

    #[test]
    fn the_oldest_goes_first_unless_one_was_rolled_back() {
        assert_eq!(digests(&deploy_all("a b c d e f g h i j k c")), "c k j i h g f e d b");
        let try_bad = |history, number: u32| deploy(Some(history), &number.to_string()).rolled_back(None).unwrap();
        let history = (0..30).fold(deploy_all("good"), try_bad);
        assert_eq!((history.live().digest.as_str(), history.versions().len()), ("good", KEPT_VERSIONS));
    }

    #[test]
    fn the_first_stored_format_is_read_and_a_later_one_refused() {
        let stored = r#"{"format":1,"live":0,"versions":[
            {"digest":"a","size":1,"deployed":"1970-01-01T00:00:00Z","signature":null,"rolled_back":false}]}"#;
        assert_eq!(History::parse(stored).unwrap(), deploy_all("a"));
        assert!(History::parse(r#"{"format":2}"#).unwrap_err().to_string().contains("upgrade"));
        assert!(History::parse(r#"{"format":1,"live":0,"versions":[]}"#).unwrap_err().to_string().contains("damaged"));
    }
}
