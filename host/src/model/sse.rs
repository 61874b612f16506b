//! Finds the events of a provider's stream without copying them.

use super::fault::Fault;

/// Room for a whole answer in one event, which some gateways send.
const MAX_LINE_BYTES: usize = 8 << 20;

/// Both APIs put each event's JSON, with its type, on one `data:` line.
#[derive(Default)]
pub struct DataLines {
    unfinished: Vec<u8>,
}

impl DataLines {
    pub fn feed(&mut self, bytes: &[u8], mut on_data: impl FnMut(&str) -> Result<(), Fault>) -> Result<(), Fault> {
        let mut start = 0;
        for end in memchr::memchr2_iter(b'\n', b'\r', bytes) {
            let line = &bytes[start..end];
            start = end + 1;
            if self.unfinished.is_empty() {
                read_line(line, &mut on_data)?;
            } else {
                self.unfinished.extend_from_slice(line);
                read_line(&std::mem::take(&mut self.unfinished), &mut on_data)?;
            }
        }
        self.unfinished.extend_from_slice(&bytes[start..]);
        if self.unfinished.len() > MAX_LINE_BYTES {
            return Err(Fault::Unreadable(format!("a line of more than {MAX_LINE_BYTES} bytes")));
        }
        Ok(())
    }
}

fn read_line(line: &[u8], on_data: &mut impl FnMut(&str) -> Result<(), Fault>) -> Result<(), Fault> {
    match line.strip_prefix(b"data:").map(<[u8]>::trim_ascii) {
        None | Some([]) => Ok(()),
        Some(data) => on_data(str::from_utf8(data).map_err(|error| Fault::Unreadable(error.to_string()))?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_wherever_the_stream_is_split() {
        let stream = ": ping\r\nevent: x\r\ndata: é1\r\n\r\ndata:\n\ndata:2\n\n".as_bytes();
        for size in 1..=stream.len() {
            let (mut lines, mut found) = (DataLines::default(), Vec::new());
            for piece in stream.chunks(size) {
                let fed = lines.feed(piece, |data| {
                    found.push(data.to_owned());
                    Ok(())
                });
                assert!(fed.is_ok());
            }
            assert_eq!(found, ["é1", "2"], "in pieces of {size}");
        }
    }
}
