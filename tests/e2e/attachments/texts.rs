//! Text files, saved in the ways that people save them.

use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};

use super::{echo_host, file, read, text_of};

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(to_bytes).collect()
}

#[tokio::test]
async fn every_label_and_encoding_gives_the_same_characters() {
    let host = echo_host().await;
    let csv = "port;fee\r\n\"Cádiz; bahía\";12 €\r\nMálaga;“más o menos”";
    let json = r#"{"port": "Cádiz", "note": "café – más información"}"#;
    let yaml = "port: Göteborg\nnote: Größe für Schiffe";
    let prose = "# Été\n\nLe café coûte 3 € à l’hôtel.";
    let samples = [
        ("ports.csv", csv, ["text/csv", "application/vnd.ms-excel", "TEXT/CSV; charset=UTF-8"]),
        ("port.json", json, ["application/json", "application/ld+json", ""]),
        ("port.yaml", yaml, ["application/x-yaml", "application/octet-stream", ""]),
        ("NOTES.MD", prose, ["Text/Plain;format=flowed", "application/octet-stream", ""]),
        ("README", prose, ["application/xml", "image/svg+xml", ""]),
    ];
    for (name, text, labels) in samples {
        let marked = format!("\u{feff}{text}");
        let saved = [
            text.as_bytes().to_vec(),
            marked.as_bytes().to_vec(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            WINDOWS_1252.encode(text).0.into_owned(),
        ];
        for (label, bytes) in labels.iter().flat_map(|label| saved.iter().map(move |bytes| (label, bytes))) {
            let reply = read(&host, [file(name, label, bytes)]).await;
            assert_eq!(reply, format!("[File \"{name}\"]\n{text}\n[End of file]"), "{label}, {:x?}", &bytes[..4]);
        }
    }
}

#[tokio::test]
async fn other_code_pages_are_detected_or_taken_from_the_charset() {
    let host = echo_host().await;
    for (encoding, text) in
        [(SHIFT_JIS, "港の深さは十二メートルです。"), (WINDOWS_1251, "Глубина порта двенадцать метров.")]
    {
        assert_eq!(text_of(&host, "text/plain", encoding.encode(text).0).await, text);
    }
    assert_eq!(text_of(&host, "text/plain; charset=utf-16le", utf16("Cádiz", u16::to_le_bytes)).await, "Cádiz");
}

#[tokio::test]
async fn source_code_is_text_under_any_label() {
    let host = echo_host().await;
    for (name, label) in [("app.ts", "video/mp2t"), ("Main.java", ""), ("run.sh", "application/x-sh"), ("a.toml", "")] {
        assert_eq!(
            read(&host, [file(name, label, "x = 'é'")]).await,
            format!("[File \"{name}\"]\nx = 'é'\n[End of file]")
        );
    }
}

#[tokio::test]
async fn what_is_not_text_gives_a_note_and_never_garbage() {
    let host = echo_host().await;
    let binary: Vec<u8> = (0..=255).collect();
    let cases = [
        ("a.zip", "application/zip", binary.clone(), "unsupported type (application/zip)"),
        ("a.mp4", "video/mp4", binary.clone(), "unsupported type (video/mp4)"),
        ("a", "", binary.clone(), "unsupported type (application/octet-stream)"),
        ("a.bin", "", vec![0xde, 0xad, 0xbe, 0xef], "unsupported type (application/octet-stream)"),
        ("a.txt", "text/plain", binary, "it holds binary data"),
        ("a.txt", "text/plain", utf16("no mark", u16::to_le_bytes), "UTF-16 with no byte order mark"),
        ("a.pdf", "application/pdf", Vec::new(), "is empty"),
    ];
    for (name, label, bytes, cause) in cases {
        let reply = read(&host, [file(name, label, bytes)]).await;
        assert!(reply.starts_with(&format!("[The uploaded file \"{name}\"")) && reply.contains(cause), "{reply}");
    }
}

#[tokio::test]
async fn a_stray_control_code_does_not_make_text_binary() {
    assert_eq!(text_of(&echo_host().await, "text/plain", "Cádiz\0\n9").await, "Cádiz\0\n9");
}

#[tokio::test]
async fn a_file_name_stays_on_its_line() {
    let reply = read(&echo_host().await, [file("a\nb.txt", "text/plain", "text")]).await;
    assert_eq!(reply, "[File \"a b.txt\"]\ntext\n[End of file]");
}
