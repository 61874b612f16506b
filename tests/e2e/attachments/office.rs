//! Word, Excel and PowerPoint files.

use super::{DOCX, XLSX, echo_host, file, make, read, text_of};

fn paragraph(properties: &str, text: &str) -> String {
    format!("<w:p><w:pPr>{properties}</w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>")
}

#[tokio::test]
async fn a_word_file_keeps_its_headings_numbers_tables_and_footnotes() {
    let numbered = r#"<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>"#;
    let row = |cells: [&str; 2]| {
        format!("<w:tr>{}</w:tr>", cells.map(|cell| format!("<w:tc>{}</w:tc>", paragraph("", cell))).concat())
    };
    let body = [
        paragraph(r#"<w:outlineLvl w:val="0"/>"#, "Terms"),
        paragraph(numbered, "Dues &amp; fees_2 are *net*"),
        paragraph(numbered, "Pilots"),
        format!("<w:tbl>{}{}</w:tbl>", row(["Port", "Depth"]), row(["Cádiz", "9"])),
        r#"<w:p><w:r><w:t>Me</w:t></w:r><w:del><w:r><w:delText>struck</w:delText></w:r></w:del>
           <w:r><w:t>tres</w:t><w:footnoteReference w:id="2"/></w:r></w:p>"#
            .to_owned(),
    ];
    assert_eq!(
        text_of(&echo_host().await, DOCX, make::docx(&body.concat())).await,
        "# Terms\n\n4. Dues & fees_2 are *net*\n5. Pilots\n\nPort\tDepth\nCádiz\t9\n\nMetres[^fn2]\n\n[^fn2]: At low tide."
    );
}

#[tokio::test]
async fn a_word_files_headers_footers_and_comments_follow_its_body() {
    let header = paragraph("", "Smith &amp; Sons") + &paragraph("", "Draft");
    let footer = r#"<w:p><w:r><w:t>Ref</w:t><w:tab/><w:t>A</w:t><w:noBreakHyphen/><w:t>7</w:t>
        <w:instrText>PAGE</w:instrText><w:delText>struck</w:delText></w:r>
        <w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom></w:p>"#;
    let comment = |author| format!(r#"<w:comment w:author="{author}">{}</w:comment>"#, paragraph("", "Too low"));
    let parts = [
        ("word/comments.xml", "comments", &*["O&apos;Neil", ""].map(comment).concat()),
        ("word/footer1.xml", "ftr", footer),
        ("word/header1.xml", "hdr", &header),
        ("word/header2.xml", "hdr", &header),
        ("word/header3.xml", "hdr", "<w:p/>"),
    ];
    assert_eq!(
        text_of(&echo_host().await, DOCX, make::docx_with(&paragraph("", "Dues"), &parts)).await,
        "Dues\n\n[Header: Smith & Sons Draft]\n\n[Footer: Ref A-7]\n\n[Comment by O'Neil: Too low]\n\n[Comment: Too low]"
    );
}

#[tokio::test]
async fn a_workbook_keeps_its_sheets_columns_and_dates() {
    let ports = r#"<row r="1"><c r="A1" t="s"><v>0</v></c><c r="C1"><f>0.1+0.2</f><v>0.30000000000000004</v></c></row>
        <row r="9"><c r="B9" s="1"><v>45351</v></c><c r="C9" s="2"><v>0.75</v></c><c r="D9" s="3"><v>45351.5</v></c></row>"#;
    let notes = r#"<row r="1"><c r="A1" t="inlineStr"><is><t>two&#10;lines</t></is></c>
        <c r="B1" t="b"><v>1</v></c><c r="C1"><f>1+1</f></c></row>"#;
    assert_eq!(
        text_of(&echo_host().await, XLSX, make::xlsx(ports, notes)).await,
        "## Ports\nCádiz\t\t0.3\n\t2024-02-29\t18:00:00\t2024-02-29 12:00:00\n\n## Notes\ntwo lines\ttrue\t=1+1"
    );
}

#[tokio::test]
async fn office_files_are_known_by_name_or_content() {
    let host = echo_host().await;
    let cases = [
        ("talk.pptx", "", make::pptx("Opening", "Closing"), "Opening\n\nClosing"),
        ("TERMS.DOCX", "application/zip", make::docx(&paragraph("", "Zipped")), "Zipped"),
        ("download", "application/octet-stream", make::docx(&paragraph("", "Nameless")), "Nameless"),
        ("terms.odt", "", make::odt("Open"), "Open"),
        ("terms.doc", "application/msword", br"{\rtf1\ansi Caf\'e9\par}".to_vec(), "Café"),
    ];
    for (name, label, bytes, text) in cases {
        let reply = read(&host, [file(name, label, bytes)]).await;
        assert_eq!(reply, format!("[File \"{name}\"]\n{text}\n[End of file]"));
    }
}

#[tokio::test]
async fn an_unreadable_office_file_gives_a_note_with_the_cause() {
    let host = echo_host().await;
    let cases = [
        (DOCX, make::docx(&paragraph("", "Cut short"))[..200].to_vec(), "it is damaged"),
        (DOCX, make::locked_office_file(), "it is locked with a password"),
        ("", make::zipped(&[("photo.raw", "pixels")]), "it is a binary file of an unsupported type"),
    ];
    for (label, bytes, cause) in cases {
        let reply = read(&host, [file("terms", label, bytes)]).await;
        assert!(reply.contains(&format!("\"terms\" could not be read: {cause}")), "{reply}");
    }
}
