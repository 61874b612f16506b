//! The image guard and the escaping of data, judged by the parser that renderers use.

use std::collections::BTreeSet;

use helix_a2ui::escape_markdown;
use helix_wasm_host::surface::ImageGuard;
use serde_json::json;

use super::client::node;

fn documents(pieces: &[&str], count: usize) -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(7);
    (0..count).map(|_| (0..random.usize(1..14)).map(|_| *random.choice(pieces).unwrap()).collect()).collect()
}

#[test]
#[ignore = "needs Node: make test-all"]
fn no_prefix_of_guarded_text_holds_an_image() {
    let pieces = "![a](u),![a],`![a](u)`,`,``,```,```\n,\n```\n,~~~\n,\n,\n,\n\n,\r, ,  ,    ,\t,- ,1. ,> ,# ,\\,[,],](,),\
                  [a]: ,\n\n[a]: u\n,\",<,>,http://a.example/,|,\n-|-\n,a";
    // Each state of the screen in which an image's syntax was taken for code.
    let mut left_alone = BTreeSet::new();
    for text in documents(&pieces.split(',').collect::<Vec<_>>(), 40_000) {
        let (mut guard, mut shown) = (ImageGuard::default(), String::new());
        for piece in text.split_inclusive([')', ']', '`', '\n']).map(Some).chain([None]) {
            match piece {
                Some(piece) => guard.push(piece, &mut shown),
                None => guard.end(&mut shown),
            }
            left_alone.extend(shown.contains("![").then(|| shown.clone()));
        }
    }
    assert!(left_alone.len() > 2000, "only {} documents have code to keep", left_alone.len());
    let results = node("markdown.mjs", &json!(left_alone));
    let leaks: Vec<_> =
        left_alone.iter().enumerate().filter(|(index, _)| results[index]["image"] != false).take(10).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    assert_eq!(node("markdown.mjs", &json!(["![a](u)"]))[0]["image"], true);
}

#[test]
#[ignore = "needs Node: make test-all"]
fn escaped_data_shows_as_it_was_written() {
    let pieces = [
        "a", "1", " a", "*", "_", "`", "~", "\\", "[", "]", "(", ")", "!", "<", ">", "&", "amp;", "#", "-", "+", ".",
        ":", "=", "|",
    ];
    let originals: Vec<_> = documents(&pieces, 5000).iter().map(|text| text.trim().to_owned()).collect();
    let results = node("markdown.mjs", &originals.iter().map(|text| escape_markdown(text)).collect());
    let changed: Vec<_> =
        originals.iter().enumerate().filter(|(index, text)| results[index]["shown"] != **text).take(10).collect();
    assert!(changed.is_empty(), "{changed:#?}");
    for usual in ["ada_lovelace@example.com", "2 * 3 = 6", "-4.50", "R&D (EU) #2", r"C:\Users", "[draft]"] {
        assert_eq!(escape_markdown(usual), usual);
    }
}
