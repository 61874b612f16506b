//! The cut, the cache, and files that are out to cost too much.

use super::make::{self, Pdf, SENTENCE, line, stream};
use super::{DOCX, PDF, XLSX, echo_host, file, prompt_with, read, send, steps, text_of};
use crate::support::{ScriptedModel, Setup, new_thread, run_input, user};

const CUT_NOTE: &str = "\n[Truncated: only the first 100,000 characters are shown.]";

#[tokio::test]
async fn text_is_cut_after_100_000_characters_of_any_width() {
    let host = echo_host().await;
    for letter in ["a", "é", "港", "🚢"] {
        let full = letter.repeat(100_000);
        assert!(text_of(&host, "text/plain", &full).await == full);
        for extra in [1, 50_000] {
            let reply = read(&host, [file("a", "text/plain", letter.repeat(100_000 + extra))]).await;
            assert!(reply == format!("[File \"a\"]\n{full}{CUT_NOTE}"), "{letter} and {extra} more");
        }
    }
}

#[tokio::test]
async fn parsing_stops_at_the_cut() {
    let host = echo_host().await;
    let page: String = (0..60).map(|row| line(50, 750 - 12 * row, SENTENCE)).collect();
    let mut pdf = Pdf::of(&[page.as_str(); 30]);
    pdf.pages.push(make::bomb_stream());
    let rows = format!(r#"<row><c t="inlineStr"><is><t>{SENTENCE}</t></is></c></row>"#).repeat(2000);
    for (label, bytes) in [(PDF, pdf.bytes()), (XLSX, make::xlsx(&(rows + "</broken>"), ""))] {
        let reply = read(&host, [file("a", label, bytes)]).await;
        let text = reply.strip_prefix("[File \"a\"]\n").unwrap().strip_suffix(CUT_NOTE).unwrap();
        assert_eq!(text.chars().count(), 100_000);
    }
}

#[tokio::test]
async fn a_second_turn_with_the_same_5_mb_file_parses_nothing() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let host = Setup::agent(&model, "").start().await;
    let pdf = Pdf { objects: vec![stream("", vec![7; 5 << 20])], ..Pdf::of(&[&line(50, 700, SENTENCE)]) }.bytes();
    let (thread, first) = (new_thread(), prompt_with("u1", [file("big.pdf", PDF, pdf)]));
    let events = host.run(&run_input(&thread, std::slice::from_ref(&first))).await;
    assert_eq!(steps(&events), ["Reading \"big.pdf\""]);
    let events = host.run(&run_input(&thread, &[first, events.as_message(), user("u2", "And?")])).await;
    assert_eq!(steps(&events), [""; 0]);
    assert!(model.last_messages().concat().contains(SENTENCE));
}

#[tokio::test]
async fn a_bomb_costs_that_one_upload_and_only_once() {
    let host = echo_host().await;
    let mut pdf = Pdf::of(&[&line(50, 700, SENTENCE)]);
    pdf.pages.push(make::bomb_stream());
    let nested = make::docx(&("<w:sdt>".repeat(100_000) + &"</w:sdt>".repeat(100_000)));
    let files =
        [file("a.pdf", PDF, pdf.bytes()), file("b.docx", DOCX, nested), file("c.pdf", PDF, make::text_pdf("Sound"))];
    for parses in [3, 0] {
        let events = send(&host, files.clone()).await;
        let reply = events.text();
        assert!(reply.contains(&format!("{SENTENCE}\n[Text may be missing or wrong: it is too large")), "{reply}");
        assert!(reply.contains("\"b.docx\" could not be read: it is too large") && reply.contains("Sound"), "{reply}");
        assert_eq!(steps(&events).len(), parses);
    }
}

#[tokio::test]
async fn an_endless_file_is_stopped_while_others_are_read() {
    let host = echo_host().await;
    // Each form draws the next a hundred times.
    let form = |number| {
        let entries = format!("/Subtype /Form /BBox [0 0 1 1] /Resources << /XObject << /X {} 0 R >> >>", number + 1);
        stream(&entries, "/X Do ".repeat(100))
    };
    let resources = "/XObject << /X 3 0 R >>".to_owned();
    let endless = Pdf { objects: (3..13).map(form).collect(), resources, ..Pdf::of(&["/X Do"]) }.bytes();
    let mut stuck = host.open(&run_input(&new_thread(), &[prompt_with("u1", [file("a.pdf", PDF, endless)])])).await;
    stuck.until("STEP_STARTED").await;
    tokio::select! {
        _ = stuck.until("STEP_FINISHED") => panic!("the sound file had to wait for the endless one"),
        text = text_of(&host, PDF, make::text_pdf(SENTENCE)) => assert_eq!(text, SENTENCE),
    }
    // On a crowded machine the deadline comes before the CPU limit.
    let reply = stuck.finish().await.text();
    assert!(reply.contains("it is too large or complex") || reply.contains("too busy to read it in time"), "{reply}");
}

#[tokio::test]
async fn a_conversation_with_too_many_files_loses_the_oldest() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let host = Setup::agent(&model, "").start().await;
    let many = (0..100).map(|number| file("new.txt", "", format!("file {number}")));
    let messages = [prompt_with("u1", [file("old.txt", "", "oldest")]), prompt_with("u2", many)];
    host.run(&run_input(&new_thread(), &messages)).await.text();
    let seen = model.last_messages().concat();
    assert_eq!(seen.matches("[End of file]").count(), 100);
    assert!(seen.contains("more attachments than one run takes") && !seen.contains("oldest"));
}

#[tokio::test]
async fn a_conversation_with_too_many_bytes_of_media_loses_the_oldest() {
    let model = ScriptedModel::saying(&["ok"]).await;
    let host = Setup::agent(&model, "").start().await;
    let thread = new_thread();
    for turn in 0..5 {
        let image = [&b"\x89PNG"[..], &vec![turn; 4 << 20]].concat();
        host.run(&run_input(&thread, &[prompt_with(&format!("u{turn}"), [file("a.png", "", image)])])).await.text();
    }
    let prompts: Vec<_> = model.last_messages().into_iter().filter(|message| message.starts_with("user")).collect();
    assert!(prompts[0].contains("more attachments than one run takes"));
    assert_eq!(prompts.iter().filter(|prompt| prompt.contains("data:image/png")).count(), 4);
}
