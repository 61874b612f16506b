//! How commands find a host on this machine: it writes its admin URL under the data folder.
//!
//! The host keeps the file locked. So one that a dead host left is known for what it is, and the
//! token is never sent to whatever has that port now.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::{self, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

pub struct Contact {
    pub url: String,
    _lock: File,
}

/// `admin-url`, then a numbered file for each further host that shares the folder.
fn paths(data_dir: &Path) -> impl Iterator<Item = PathBuf> {
    let further = (2u32..).map(|number| format!("admin-url.{number}"));
    std::iter::once("admin-url".to_owned()).chain(further).map(|name| data_dir.join(name))
}

impl Contact {
    pub fn publish(data_dir: &Path, mut address: SocketAddr) -> io::Result<Contact> {
        if address.ip().is_unspecified() {
            address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
        }
        let url = format!("http://{address}");
        DirBuilder::new().recursive(true).mode(0o700).create(data_dir)?;
        for path in paths(data_dir) {
            let mut file = File::options().write(true).create(true).truncate(false).mode(0o600).open(path)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => continue,
                locked => locked?,
            }
            file.set_len(0)?;
            writeln!(file, "{url}")?;
            return Ok(Contact { url, _lock: file });
        }
        Err(io::ErrorKind::WouldBlock.into())
    }
}

/// The URL of the one host that is running on this data folder.
pub fn find(data_dir: &Path) -> anyhow::Result<String> {
    let (mut running, mut any_ran) = (Vec::new(), false);
    for path in paths(data_dir) {
        let file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => break,
            file => file.with_context(|| format!("cannot read {}; run this as the host's user", path.display()))?,
        };
        any_ran = true;
        if matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)) {
            running.push(io::read_to_string(file)?.trim().to_owned());
        }
    }
    let folder = data_dir.display();
    match running.as_slice() {
        [url] => Ok(url.clone()),
        [] if any_ran => bail!("the host that used {folder} is no longer running; start it again with `serve`"),
        [] => bail!("no host has used {folder}; start one with `serve`, or name its --data-dir or its --admin URL"),
        _ => bail!("several hosts use {folder}; choose one with --admin {}", running.join(" or --admin ")),
    }
}
