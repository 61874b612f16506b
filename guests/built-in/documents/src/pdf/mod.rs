//! PDFs. A page's instructions place glyphs (`content`, `fonts`), neighbouring glyphs form runs
//! (`runs`), runs are put in reading order (`layout`), and each line is spelled as text (`spelling`).

mod annotations;
mod content;
mod fonts;
mod layout;
mod overprint;
mod runs;
mod spelling;

use hayro_syntax::{LoadPdfError, Pdf};
use helix::Output;

use self::content::Drawn;
use self::fonts::Fonts;
use crate::{Text, Verdict};

/// A scan often has a line of real text stamped on it, such as a court's filing header.
const MAX_STAMP_GLYPHS: usize = 100;

/// Sound files have a few glyphs with no meaning, such as bullets and pieces of big brackets.
const MAX_UNKNOWN_PERCENT: usize = 15;

pub async fn read(bytes: Vec<u8>, text: &mut Text, out: &Output) -> helix::Result<Result<(), Verdict>> {
    let pdf = match Pdf::new(bytes) {
        Ok(pdf) => pdf,
        Err(LoadPdfError::Decryption(_)) => return Ok(Err(Verdict::Locked)),
        Err(LoadPdfError::Invalid) => return Ok(Err(Verdict::Broken)),
    };
    let mut fonts = Fonts::new();
    let mut tally = Tally::default();
    let mut pictures = Vec::new();
    for page in pdf.pages().iter() {
        let drawn = content::draw(page, &mut fonts);
        tally.add(&drawn);
        let page_text = layout::text(drawn.runs);
        if !page_text.is_empty() {
            note_pictures(&mut pictures, text);
            text.push_after("\n\n", &page_text);
            text.send(out).await?;
        } else if drawn.is_picture {
            pictures.push(tally.pages.to_string());
        }
        if text.is_full() {
            break;
        }
    }
    if text.chars > 0 {
        note_pictures(&mut pictures, text);
    }
    Ok(tally.verdict())
}

/// Tells the model of scanned pages among pages of text.
fn note_pictures(numbers: &mut Vec<String>, text: &mut Text) {
    if !numbers.is_empty() {
        text.push_after("\n\n", &format!("[Unread image: page {}]", std::mem::take(numbers).join(", ")));
    }
}

#[derive(Default)]
struct Tally {
    pages: usize,
    scanned_pages: usize,
    damaged_pages: usize,
    glyphs: usize,
    unknown_glyphs: usize,
    has_graphics: bool,
}

impl Tally {
    fn add(&mut self, page: &Drawn) {
        self.pages += 1;
        self.scanned_pages += usize::from(page.is_picture && page.glyphs < MAX_STAMP_GLYPHS);
        self.damaged_pages += usize::from(page.is_damaged);
        self.glyphs += page.glyphs;
        self.unknown_glyphs += page.unknown_glyphs;
        self.has_graphics |= page.has_graphics;
    }

    fn verdict(&self) -> Result<(), Verdict> {
        if self.unknown_glyphs * 100 > self.glyphs * MAX_UNKNOWN_PERCENT {
            Err(Verdict::Garbled)
        } else if self.pages == 0 || self.damaged_pages > 0 {
            Err(Verdict::Broken)
        } else if self.scanned_pages * 2 >= self.pages || (self.glyphs == 0 && self.has_graphics) {
            Err(Verdict::Scanned)
        } else {
            Ok(())
        }
    }
}
