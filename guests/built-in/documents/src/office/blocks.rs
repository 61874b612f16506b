//! A parsed document as plain text with light Markdown. The parser's own Markdown writer escapes
//! the user's text, and would link a second PDF parser into this component.

use anydoc::model::{Block, CellSlot, Document, Inline, LinkTarget, List, inlines_to_plain_text};

use crate::Text;

pub fn write(document: &Document, text: &mut Text) {
    let body = document.blocks.iter().map(block);
    let notes = document.notes.iter().map(|note| format!("[^{}]: {}", note.id, blocks(&note.blocks)));
    for piece in body.chain(notes).filter(|piece| !piece.trim().is_empty()) {
        text.push_after("\n\n", &piece);
        if text.is_full() {
            break;
        }
    }
}

fn blocks(blocks: &[Block]) -> String {
    blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading { level, content, .. } => format!("{} {}", "#".repeat(usize::from(*level)), inlines(content)),
        Block::Paragraph(content) => inlines(content),
        Block::List(items) => list(items),
        Block::Table(table) => table.grid.iter().map(|cells| row(cells)).collect::<Vec<_>>().join("\n"),
        Block::BlockQuote(quoted) => format!("> {}", blocks(quoted).replace('\n', "\n> ")),
        Block::CodeBlock { text, .. } | Block::Math(text) => text.clone(),
        Block::Rule => "---".to_owned(),
    }
}

fn list(list: &List) -> String {
    let items = list.items.iter().enumerate().map(|(index, item)| {
        let number = list.start.saturating_add(index as u64);
        let label = item.marker_label.clone().unwrap_or_else(|| list.marker.label(number));
        format!("{label} {}", blocks(&item.blocks).replace('\n', "\n  "))
    });
    items.collect::<Vec<_>>().join("\n")
}

fn row(cells: &[CellSlot]) -> String {
    let cells = cells.iter().map(|slot| match slot {
        CellSlot::Origin(cell) => blocks(&cell.blocks).replace(['\n', '\t'], " "),
        CellSlot::Covered { .. } => String::new(),
    });
    cells.collect::<Vec<_>>().join("\t")
}

fn inlines(content: &[Inline]) -> String {
    let piece = |inline: &Inline| match inline {
        Inline::Link { content, target: LinkTarget::External(url) } => format!("[{}]({url})", inlines(content)),
        Inline::NoteRef(id) => format!("[^{id}]"),
        _ => inlines_to_plain_text(std::slice::from_ref(inline)),
    };
    content.iter().map(piece).collect()
}
