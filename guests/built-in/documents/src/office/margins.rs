//! What Word shows around the body of a `.docx`, and its parser leaves out: page headers, footers and comments.

use std::collections::HashSet;
use std::error::Error;
use std::io::{BufRead, BufReader, Cursor};

use quick_xml::events::Event;
use quick_xml::{Reader, XmlVersion, escape};
use zip::ZipArchive;

use crate::Text;

/// How the names of the parts begin, and what their text is labelled.
const PARTS: [(&str, &str); 3] = [("word/header", "Header"), ("word/footer", "Footer"), ("word/comments", "Comment")];

pub fn write(bytes: &[u8], text: &mut Text) -> Result<(), Box<dyn Error>> {
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let names: Vec<String> = archive.file_names().flatten().map(String::from).collect();
    // Sections, and first and even pages, often repeat a header.
    let mut seen = HashSet::new();
    for (start, label) in PARTS {
        for name in names.iter().filter(|name| name.starts_with(start) && name.ends_with(".xml")) {
            let notes = notes(BufReader::new(archive.by_name(name)?), label)?;
            if seen.insert(notes.clone()) {
                notes.iter().for_each(|note| text.push_after("\n\n", note));
            }
        }
    }
    Ok(())
}

/// A line for the header or footer, or for each comment, that holds any text.
fn notes(part: impl BufRead, label: &str) -> Result<Vec<String>, Box<dyn Error>> {
    let mut reader = Reader::from_reader(part);
    let (mut notes, mut buffer, mut words) = (Vec::new(), Vec::new(), String::new());
    let (mut author, mut is_in_text) = (String::new(), false);
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => match tag.local_name().as_ref() {
                "t" => is_in_text = true,
                "comment" => {
                    let name = tag.attributes().flatten().find(|it| it.key.local_name().as_ref() == "author");
                    let name = name.map(|name| name.normalized_value(XmlVersion::Implicit1_0)).transpose()?;
                    author = name.filter(|name| !name.is_empty()).map(|name| format!(" by {name}")).unwrap_or_default();
                }
                // A text box again, for older programs, and the place that text was moved away from.
                "Fallback" | "moveFrom" => _ = reader.read_to_end_into(tag.name(), &mut Vec::new())?,
                _ => {}
            },
            Event::Text(piece) if is_in_text => words += &piece,
            Event::GeneralRef(name) if is_in_text => words += &escape::unescape(&format!("&{};", &*name))?,
            Event::Empty(tag) => match tag.local_name().as_ref() {
                "tab" | "ptab" | "br" | "cr" => words.push(' '),
                "noBreakHyphen" => words.push('-'),
                _ => {}
            },
            Event::End(tag) => match tag.local_name().as_ref() {
                "t" => is_in_text = false,
                "p" => words.push(' '),
                "hdr" | "ftr" | "comment" => {
                    let line = std::mem::take(&mut words).split_whitespace().collect::<Vec<_>>().join(" ");
                    notes.extend((!line.is_empty()).then(|| format!("[{label}{author}: {line}]")));
                }
                _ => {}
            },
            Event::Eof => return Ok(notes),
            _ => {}
        }
    }
}
