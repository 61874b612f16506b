use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{ImageGuard, defuse};

#[test]
fn code_stays_exact() {
    for text in [
        "Use `vec![1]` or ``a ` vec![2]``.",
        "`vec![1]`",
        "See [the docs](https://example.com/a) for `vec![1]`",
        "```rust\nlet a = vec![1];\n\n![a](b)\n```\nand `#![no_std]`",
        "~~~\r\n```\r\nvec![1]\r\n~~~\r\n`vec![1]`",
        "1. Write:\n   ```rust\n   vec![1]\n   ```\n2. Then `vec![2]`.",
        "- Write:\n\n    ```\n    vec![1]\n    ```",
        "```\nnever closed vec![1]",
        "An odd ` here.\n\nThen `vec![1]`.",
    ] {
        assert_eq!(defuse(text), text);
    }
}

#[test]
fn images_are_guarded_where_text_only_looks_like_code() {
    for text in [
        "![a](u)",
        "![a][ref]\n\n[ref]: u",
        "`never closed ![a](u)",
        "`one ![a](u) two``",
        "\\`![a](u)`",
        "[a](`) ![a](u) `",
        "| `a | ![a](u)` |\n|---|---|",
        "```\ncode\n```\n![a](u)",
        "``` `\n![a](u)",
        "- ```\n  code\n  ```\n  ![a](u)",
        "- a\n  ```\n![a](u)",
        "text\n    ```\n    ![a](u)",
    ] {
        assert_eq!(defuse(text), text.replace("![", "!\u{200b}["));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn chunk_edges_change_nothing_and_no_text_is_lost(chunks in prop::collection::vec("[!\\[`a\n é]{0,4}", 0..30)) {
        let (mut guard, mut streamed) = (ImageGuard::default(), String::new());
        chunks.iter().for_each(|chunk| guard.push(chunk, &mut streamed));
        guard.end(&mut streamed);
        prop_assert_eq!(&streamed, &defuse(&chunks.concat()));
        prop_assert_eq!(streamed.replace('\u{200b}', ""), chunks.concat());
    }
}
