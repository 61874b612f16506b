//! PDFs: the right characters, in the right order.

use super::make::{self, Pdf, SENTENCE, line, stream};
use super::{PDF, echo_host, file, read, text_of};

fn column_line(column: &str, row: usize) -> String {
    format!("The {column} column goes on in line {row}")
}

#[tokio::test]
async fn columns_are_read_in_order_however_they_are_drawn() {
    let host = echo_host().await;
    let title = "A title that is long enough to lie across the first two of the columns on this page";
    for columns in [&["left", "right"][..], &["left", "middle", "right"]] {
        let by_column: Vec<_> = (0..columns.len()).flat_map(|column| (0..6).map(move |row| (column, row))).collect();
        let expected: Vec<_> = by_column.iter().map(|&(column, row)| column_line(columns[column], row)).collect();
        let (mut by_row, mut backwards) = (by_column.clone(), by_column.clone());
        by_row.sort_by_key(|&(_, row)| row);
        backwards.reverse();
        for drawing in [by_column, by_row, backwards] {
            let place = |&(column, row): &(usize, usize)| {
                line(30 + 190 * column, 700 - 12 * row, &column_line(columns[column], row))
            };
            let page = line(30, 40, "Page 1") + &drawing.iter().map(place).collect::<String>() + &line(30, 730, title);
            let text = text_of(&host, PDF, Pdf::of(&[&page]).bytes()).await;
            let lines: Vec<_> = text.lines().filter(|line| !line.is_empty()).collect();
            assert_eq!(lines.join("\n"), format!("{title}\n{}\nPage 1", expected.join("\n")));
        }
    }
}

#[tokio::test]
async fn a_table_stays_in_rows_even_if_drawn_by_column() {
    let rows = [["Port", "Depth"], ["Oslo, by the old fortress", "12"], ["Cadiz, the inner bay", "9"], ["Riga", "14"]];
    let cell = |(column, row): (usize, usize)| line(50 + 200 * column, 700 - 12 * row, rows[row][column]);
    let page: String = (0..2).flat_map(|column| (0..4).map(move |row| (column, row))).map(cell).collect();
    let text = text_of(&echo_host().await, PDF, Pdf::of(&[&page]).bytes()).await;
    assert_eq!(text, rows.map(|row| row.join("\t")).join("\n"));
}

#[tokio::test]
async fn glyphs_become_the_words_that_a_reader_sees() {
    let host = echo_host().await;
    let cases = [
        ("[(Gaps)-280(are)-280(sp)30(ac)-40(es)] TJ", "Gaps are spaces"),
        ("2.5 Tc (SPREAD OUT) Tj", "SPREAD OUT"),
        ("(Bold) Tj 0.3 0 Td (Bold) Tj", "Bold"),
        ("[(defi )278(ne)] TJ", "define"),
        (r"[(caf)-100(\264)433(e)] TJ", "café"),
        (r"[(cafe)433(\264)] TJ", "café"),
        ("(750) Tj /F 6 Tf 4 Ts (1) Tj", "750¹"),
        ("/Span << /ActualText <FEFF017B00F30142> >> BDC (xyz) Tj EMC (w) Tj", "Żółw"),
        ("12 TL (One) Tj (Two) ' 0 0 (Three) \" T* (Four) Tj 0 -14 TD (Five) Tj", "One\nTwo\nThree\nFour\nFive"),
        ("0 1 -1 0 300 300 Tm (Turned) Tj 0 -12 Td (page) Tj", "Turned\npage"),
        ("3 Tr (A scan's text layer) Tj", "A scan's text layer"),
        ("(Seen) Tj 5000 0 Td (Off the page) Tj", "Seen"),
        ("/Missing 10 Tf (No such font) Tj", "No such font"),
    ];
    for (instructions, expected) in cases {
        let pdf = Pdf::of(&[&format!("BT /F 10 Tf 50 700 Td {instructions} ET")]).bytes();
        assert_eq!(text_of(&host, PDF, pdf).await, expected, "{instructions}");
    }
}

#[tokio::test]
async fn cjk_fonts_with_no_unicode_map_are_read_through_the_standard_cmaps() {
    let host = echo_host().await;
    let cases = [
        ("90ms-RKSJ-H", "Japan1", "<93FA967B8CEA> Tj", "日本語"),
        ("90ms-RKSJ-V", "Japan1", "<93FA967B> Tj -15 0 Td <8CEA> Tj", "日本\n語"),
        ("Identity-H", "Japan1", "<034B034D> Tj", "あい"),
        ("GBK-EUC-H", "GB1", "<D6D0CEC4> Tj", "中文"),
        ("KSCms-UHC-H", "Korea1", "<C7D1B1DB> Tj", "한글"),
    ];
    for (encoding, collection, instructions, expected) in cases {
        let page = format!("BT /G 10 Tf 300 700 Td {instructions} ET");
        let pdf = Pdf { fonts: make::composite_font(encoding, collection), ..Pdf::of(&[&page]) };
        assert_eq!(text_of(&host, PDF, pdf.bytes()).await, expected, "{encoding}");
    }
}

#[tokio::test]
async fn ligatures_are_spelled_out_and_hebrew_is_read_from_the_right() {
    let fonts = "/H << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /FirstChar 1 /LastChar 5 \
        /Widths [500 500 500 500 500] /Encoding << /Differences [1 /fi /uni05E9 /uni05DC /uni05D5 /uni05DD] >> >>";
    let page = r"BT /H 10 Tf 50 700 Td (\001) Tj /F 10 Tf (ne) Tj 0 -12 Td (12 ) Tj /H 10 Tf (\005\004\003\002) Tj ET";
    let pdf = Pdf { fonts: fonts.into(), ..Pdf::of(&[page]) }.bytes();
    assert_eq!(text_of(&echo_host().await, PDF, pdf).await, "fine\nשלום 12");
}

#[tokio::test]
async fn a_forms_answers_stand_beside_their_questions() {
    let field = |y: usize, rest| format!("<< /Subtype /Widget /Rect [200 {y} 300 {}] {rest} >>", y + 12);
    let fields = [field(700, "/V (Ada) /AP << /N 3 0 R >>"), field(688, "/V (Oslo)"), field(676, "/V (Hidden) /F 2")];
    let pdf = Pdf {
        objects: vec![stream("/Subtype /Form /BBox [0 0 100 12]", line(0, 2, "Ada"))],
        page_entries: format!("/Annots [{}]", fields.concat()),
        ..Pdf::of(&[&(line(50, 700, "Name") + &line(50, 688, "Port"))])
    };
    assert_eq!(text_of(&echo_host().await, PDF, pdf.bytes()).await, "Name\tAda\nPort\tOslo");
}

#[tokio::test]
async fn a_scanned_page_among_pages_of_text_is_marked() {
    let page = line(50, 700, SENTENCE);
    let text = text_of(&echo_host().await, PDF, Pdf::of(&[&page, make::SCAN, &page]).bytes()).await;
    assert_eq!(text, format!("{SENTENCE}\n\n[Unread image: page 2]\n\n{SENTENCE}"));
}

#[tokio::test]
async fn a_pdf_that_yields_nothing_gives_a_note_with_the_cause() {
    let host = echo_host().await;
    let undecodable = Pdf { pages: vec![stream("/Filter /ASCIIHexDecode", "not hex")], ..Pdf::default() };
    let cases = [
        (make::scanned_pdf(), "its pages are scanned images, and OCR is turned off"),
        (make::locked_pdf(), "it is locked with a password"),
        (make::text_pdf(SENTENCE)[..60].to_vec(), "it is damaged"),
        (undecodable.bytes(), "it is damaged"),
        (b"<html>404 Not Found</html>".to_vec(), "it is damaged"),
    ];
    for (pdf, cause) in cases {
        let reply = read(&host, [file("lease.pdf", PDF, pdf)]).await;
        assert!(reply.contains(&format!("\"lease.pdf\" could not be read: {cause}")), "{reply}");
    }
}

#[tokio::test]
async fn a_pdf_is_known_by_its_content_and_survives_a_wrong_index() {
    let host = echo_host().await;
    assert_eq!(text_of(&host, "application/x-download", make::text_pdf(SENTENCE)).await, SENTENCE);
    assert_eq!(text_of(&host, PDF, [b"\r\n\r\n", &make::text_pdf(SENTENCE)[..]].concat()).await, SENTENCE);
}
