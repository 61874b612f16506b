//! Makes the PDFs and office files that the tests upload.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;

/// Over the 50 characters below which a PDF goes to OCR.
pub const SENTENCE: &str = "The harbour at Cadiz is nine metres deep at low tide, and twelve at high.";

/// Covers the page with a one-pixel image.
pub const SCAN: &str = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI Q\n";

/// Letter-size pages on which `/F` is Helvetica. The other fields hold PDF syntax.
#[derive(Default)]
pub struct Pdf {
    /// Stream objects.
    pub pages: Vec<Vec<u8>>,
    /// Numbered from 3.
    pub objects: Vec<Vec<u8>>,
    pub fonts: String,
    pub resources: String,
    pub page_entries: String,
    pub trailer: String,
}

impl Pdf {
    pub fn of(pages: &[&str]) -> Self {
        Pdf { pages: pages.iter().map(|content| stream("", content)).collect(), ..Pdf::default() }
    }

    pub fn bytes(self) -> Vec<u8> {
        let first_page = 3 + self.objects.len();
        let kids: Vec<_> = (0..self.pages.len()).map(|page| format!("{} 0 R", first_page + 2 * page)).collect();
        let tree = format!("<< /Type /Pages /Kids [{}] /Count {} >>", kids.join(" "), kids.len());
        let mut objects = vec![b"<< /Type /Catalog /Pages 2 0 R >>".to_vec(), tree.into_bytes()];
        objects.extend(self.objects);
        for content in self.pages {
            let page = format!(
                "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents {} 0 R {} /Resources << {} /Font << {} \
                 /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >> >> >> >>",
                objects.len() + 2,
                self.page_entries,
                self.resources,
                self.fonts,
            );
            objects.extend([page.into_bytes(), content]);
        }
        let size = objects.len() + 1;
        let (mut file, mut table) = (b"%PDF-1.7\n".to_vec(), format!("xref\n0 {size}\n0000000000 65535 f \n"));
        for (index, object) in objects.iter().enumerate() {
            table += &format!("{:010} 00000 n \n", file.len());
            file.extend([format!("{} 0 obj\n", index + 1).as_bytes(), object, b"\nendobj\n"].concat());
        }
        let end =
            format!("trailer\n<< /Size {size} /Root 1 0 R {} >>\nstartxref\n{}\n%%EOF\n", self.trailer, file.len());
        [file, table.into_bytes(), end.into_bytes()].concat()
    }
}

pub fn stream(entries: &str, content: impl AsRef<[u8]>) -> Vec<u8> {
    let content = content.as_ref();
    [format!("<< {entries} /Length {} >>\nstream\n", content.len()).as_bytes(), content, b"\nendstream"].concat()
}

/// Instructions for one line in 10-point Helvetica.
pub fn line(x: usize, y: usize, text: &str) -> String {
    format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n")
}

pub fn text_pdf(text: &str) -> Vec<u8> {
    Pdf::of(&[&line(50, 700, text)]).bytes()
}

pub fn scanned_pdf() -> Vec<u8> {
    Pdf::of(&[SCAN]).bytes()
}

/// Glyph numbers with nothing to say which letters they are, after some sound text.
pub fn garbled_pdf() -> Vec<u8> {
    let content = format!("{} BT /G 5 Tf 50 600 Td <{}> Tj ET", line(50, 700, SENTENCE), "700170027003".repeat(30));
    Pdf { fonts: composite_font("Identity-H", "Identity"), ..Pdf::of(&[&content]) }.bytes()
}

/// `/G`: a font that is not embedded and has no ToUnicode map.
pub fn composite_font(encoding: &str, collection: &str) -> String {
    format!(
        "/G << /Type /Font /Subtype /Type0 /BaseFont /Unknown /Encoding /{encoding} /DescendantFonts [<< /Type /Font \
         /Subtype /CIDFontType0 /CIDSystemInfo << /Registry (Adobe) /Ordering ({collection}) /Supplement 2 >> >>] >>"
    )
}

/// The empty password does not match its check value.
pub fn locked_pdf() -> Vec<u8> {
    let check = "ab".repeat(32);
    let lock = format!("<< /Filter /Standard /V 2 /R 3 /Length 128 /P -4 /O <{check}> /U <{check}> >>");
    let trailer = "/Encrypt 3 0 R /ID [<01> <01>]".to_owned();
    Pdf { objects: vec![lock.into_bytes()], trailer, ..Pdf::of(&[&line(50, 700, SENTENCE)]) }.bytes()
}

/// A stream of a few kilobytes that unpacks, in two stages, to a gigabyte of spaces.
pub fn bomb_stream() -> Vec<u8> {
    let run_lengths = [129, b' '].repeat(8 << 20);
    let mut archive = zip::ZipArchive::new(Cursor::new(zipped(&[("runs", run_lengths)]))).unwrap();
    let mut deflated = vec![0x78, 0x9c];
    archive.by_index_raw(0).unwrap().read_to_end(&mut deflated).unwrap();
    stream("/Filter [/FlateDecode /RunLengthDecode]", deflated)
}

pub fn zipped(files: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_ref()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const SCHEMAS: &str = "http://schemas.openxmlformats.org";

/// Links, given as kind and target, with the ids `r1`, `r2` and so on.
fn relationships(links: &[(&str, &str)]) -> String {
    let link = |((kind, target), id)| {
        format!(
            r#"<Relationship Id="r{id}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#
        )
    };
    let links: String = links.iter().copied().zip(1..).map(link).collect();
    format!(r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{links}</Relationships>"#)
}

/// List 1 is numbered from 4, and footnote 2 exists if the body refers to it.
pub fn docx(body: &str) -> Vec<u8> {
    docx_with(body, &[])
}

/// With more parts, each given as its name, root element and content.
pub fn docx_with(body: &str, more: &[(&str, &'static str, &str)]) -> Vec<u8> {
    let part =
        |root, inner: &str| format!(r#"<w:{root} xmlns:w="{SCHEMAS}/wordprocessingml/2006/main">{inner}</w:{root}>"#);
    let numbering = r#"<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="4"/>
        <w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl></w:abstractNum>
        <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#;
    let footnote = r#"<w:footnote w:id="2"><w:p><w:r><w:t>At low tide.</w:t></w:r></w:p></w:footnote>"#;
    let mut parts = vec![
        ("_rels/.rels", relationships(&[("officeDocument", "word/document.xml")])),
        (
            "word/_rels/document.xml.rels",
            relationships(&[("numbering", "numbering.xml"), ("footnotes", "footnotes.xml")]),
        ),
        ("word/document.xml", part("document", &format!("<w:body>{body}</w:body>"))),
        ("word/numbering.xml", part("numbering", numbering)),
        ("word/footnotes.xml", part("footnotes", if body.contains("footnote") { footnote } else { "" })),
    ];
    parts.extend(more.iter().map(|(name, root, inner)| (*name, part(root, inner))));
    zipped(&parts)
}

/// The sheets Ports and Notes. Shared string 0 is "Cádiz"; styles 1, 2 and 3 are a date, a time and both.
pub fn xlsx(ports: &str, notes: &str) -> Vec<u8> {
    let part = |root, inner: &str| {
        format!(
            r#"<{root} xmlns="{SCHEMAS}/spreadsheetml/2006/main"
               xmlns:r="{SCHEMAS}/officeDocument/2006/relationships">{inner}</{root}>"#
        )
    };
    let sheets =
        r#"<sheets><sheet name="Ports" sheetId="1" r:id="r1"/><sheet name="Notes" sheetId="2" r:id="r2"/></sheets>"#;
    let styles = r#"<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="21"/><xf numFmtId="22"/></cellXfs>"#;
    zipped(&[
        ("_rels/.rels", relationships(&[("officeDocument", "xl/workbook.xml")])),
        (
            "xl/_rels/workbook.xml.rels",
            relationships(&[("worksheet", "worksheets/1.xml"), ("worksheet", "worksheets/2.xml")]),
        ),
        ("xl/workbook.xml", part("workbook", sheets)),
        ("xl/styles.xml", part("styleSheet", styles)),
        ("xl/sharedStrings.xml", part("sst", "<si><t>Cádiz</t></si>")),
        ("xl/worksheets/1.xml", part("worksheet", &format!("<sheetData>{ports}</sheetData>"))),
        ("xl/worksheets/2.xml", part("worksheet", &format!("<sheetData>{notes}</sheetData>"))),
    ])
}

/// The slides' files are in the opposite order to the show's, as after dragging one.
pub fn pptx(first: &str, second: &str) -> Vec<u8> {
    let part = |root, inner: &str| {
        format!(
            r#"<p:{root} xmlns:p="{SCHEMAS}/presentationml/2006/main" xmlns:a="{SCHEMAS}/drawingml/2006/main"
               xmlns:r="{SCHEMAS}/officeDocument/2006/relationships">{inner}</p:{root}>"#
        )
    };
    let slide = |text| {
        let shape = format!("<p:sp><p:txBody><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:txBody></p:sp>");
        part("sld", &format!("<p:cSld><p:spTree>{shape}</p:spTree></p:cSld>"))
    };
    let order = r#"<p:sldIdLst><p:sldId id="257" r:id="r2"/><p:sldId id="256" r:id="r1"/></p:sldIdLst>"#;
    zipped(&[
        ("_rels/.rels", relationships(&[("officeDocument", "ppt/presentation.xml")])),
        ("ppt/_rels/presentation.xml.rels", relationships(&[("slide", "slides/1.xml"), ("slide", "slides/2.xml")])),
        ("ppt/presentation.xml", part("presentation", order)),
        ("ppt/slides/1.xml", slide(second)),
        ("ppt/slides/2.xml", slide(first)),
    ])
}

pub fn odt(text: &str) -> Vec<u8> {
    let space = "urn:oasis:names:tc:opendocument:xmlns";
    let content = format!(
        r#"<o:document-content xmlns:o="{space}:office:1.0" xmlns:t="{space}:text:1.0">
           <o:body><o:text><t:p>{text}</t:p></o:text></o:body></o:document-content>"#
    );
    zipped(&[("mimetype", "application/vnd.oasis.opendocument.text"), ("content.xml", &content)])
}

/// A compound file with the two streams that Office writes under a password, both empty.
pub fn locked_office_file() -> Vec<u8> {
    const NONE: u32 = u32::MAX;
    const END: u32 = u32::MAX - 1;
    const TABLE: u32 = u32::MAX - 2;
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>();
    let padded = |mut bytes: Vec<u8>, length, with| {
        bytes.resize(length, with);
        bytes
    };
    let entry = |name: &str, kind: u8, right: u32, child: u32| {
        let name: Vec<u8> = name.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let facts = vec![name.len() as u8 + 2, 0, kind, 1];
        [padded(name, 64, 0), facts, padded(words(&[NONE, right, child]), 48, 0), words(&[END, 0, 0])].concat()
    };
    // Version 3, with sectors of 512 bytes: the allocation table is sector 0 and the directory sector 1.
    let signature = [0xe011_cfd0, 0xe11a_b1a1, 0, 0, 0, 0, 0x0003_003e, 0x0009_fffe];
    let header = [words(&signature), words(&[6, 0, 0, 1, 1, 0, 4096, END, 0, END, 0, 0])].concat();
    let directory = [
        entry("Root Entry", 5, NONE, 1),
        entry("EncryptionInfo", 2, 2, NONE),
        entry("EncryptedPackage", 2, NONE, NONE),
        entry("", 0, NONE, NONE),
    ];
    [padded(header, 512, 0xff), padded(words(&[TABLE, END]), 512, 0xff), directory.concat()].concat()
}
