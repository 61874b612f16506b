//! What the host generates, against each version's published schema and real message processor.

use helix_a2ui::functions::*;
use helix_a2ui::*;
use serde_json::{Value, json};

use super::client::{failure, node, play_on_click, reply, say, scripted};

const VERSIONS: [&str; 4] = ["v0.8", "v0.9", "v0.9.1", "v1.0"];

/// Every component and function of the basic catalog, with every property.
fn gallery() -> Surface {
    let checks = || {
        let text = and(regex(bind("/name"), "^A"), or(email(bind("/name")), not(length(bind("/name"), 1, Some(9)))));
        vec![
            Check::new(and(required(bind("/name")), text), "Name"),
            Check::new(numeric(bind("/n"), Some(1.0), None), "N"),
        ]
    };
    let event = Event::new("send")
        .context("path", bind("/name"))
        .context("n", 2)
        .context("list", vec!["a"])
        .context("ok", true);
    let url = "https://example.com/a";
    let formatted = [
        format_string("${/name}!"),
        format_number(bind("/n"), Some(1)),
        format_currency(bind("/n"), "EUR"),
        format_date(bind("/day"), "yyyy"),
        pluralize(bind("/n"), &[("one", "item")], "items"),
    ];
    let item = Column::new(nodes![
        Text::new(bind("title")),
        Row::new(Children::each("parts", Text::new(bind("name")).id("part-name")))
    ]);
    let surface = Surface::new(Column::new(nodes![
        Text::heading("Gallery").weight(1.0).accessible_label("Title"),
        // In v0.8 these could be taken for the components with the same ids.
        Row::new(nodes![Text::new("root"), Text::new("send"), Icon::new(IconName::Send), Icon::new(IconName::Play)])
            .justify(Justify::Stretch)
            .align(Align::End),
        List::new(Children::each("/items", item))
            .direction(Axis::Vertical)
            .align(Align::Start)
            .style(ListStyle::Ordered),
        Image::new(url).description("A").fit(ImageFit::ScaleDown).variant(ImageVariant::Avatar),
        Video::new(url),
        AudioPlayer::new(url).description("A"),
        Divider::new().axis(Axis::Horizontal),
        Tabs::new([Tab::new("One", Card::new(Text::new("In a tab").id("1st-tab é")).id("tab-card"))]),
        Modal::new(Button::labelled("Open", open_url(url)), Text::new("In a dialog")),
        TextField::new("Bare"),
        TextField::new("Name").value(bind("/name")).variant(TextFieldVariant::LongText).pattern("^A").checks(checks()),
        CheckBox::new("Agree", false).checks(checks()),
        ChoicePicker::new([Choice::new("A", "a")], vec!["a"]).label("Pick").style(ChoiceStyle::Chips).filterable(true),
        Slider::new(bind("/n"), 10).min(1).label("Count"),
        DateTimeInput::new(bind("/day")).date(true).time(false).min("2020-01-01").max("2040-01-01").label("Day"),
        Button::labelled("Send", event).id("send").variant(ButtonVariant::Borderless).checks(checks()),
        Form::new(
            "form",
            [
                Field::new("a", "A").kind(FieldKind::Choices).options(["x"]),
                Field::new("b", "B").kind(FieldKind::Checkbox).required()
            ]
        ),
        Column::new(formatted.map(|text| Button::new(Divider::new(), "unused").accessible_label(text))),
        Text::new(format_string("${/name}!")),
    ]));
    let items = json!([{"title": "[1]", "parts": [{"name": "Bolt"}]}, {"title": "Second", "parts": []}]);
    surface.with("/name", "Ada").with("/n", 2).with("/day", "2030-01-01").with("/items", items)
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn every_version_takes_and_shows_what_the_host_generates() {
    let kinds: Vec<_> = gallery().components.iter().map(|component| component["component"].clone()).collect();
    assert!(catalog::KINDS.iter().all(|kind| kinds.contains(&kind.name.into())));
    let host = scripted().await;
    let code = format!("```\n{}```\n", "let a = vec![1];\n".repeat(100));
    for version in VERSIONS {
        let shown = async |steps: Value| {
            let request = play_on_click(&host, version, &steps).header("accept", "application/a2ui+json");
            let texts = node("render.mjs", &json!({"version": version, "messages": reply(request).await.1}));
            let texts =
                texts["main"].as_array().unwrap().iter().map(|text| text.as_str().unwrap().replace('\u{200b}', ""));
            texts.collect::<Vec<_>>()
        };
        let (heading, last) = match version {
            "v0.8" => ("Gallery", "${/name}!"),
            "v1.0" => ("### Gallery", "Ada!"),
            _ => ("Gallery", "Ada!"),
        };
        let drawn = [
            heading,
            "root",
            "send",
            "[1]",
            "Bolt",
            "Second",
            "In a tab",
            "Open",
            "In a dialog",
            "Send",
            "Submit",
            last,
        ];
        assert_eq!(shown(json!([{"surface": gallery()}])).await, drawn, "{version}");

        let mixed = shown(json!([{"text": "{\"a\": 1}"}, {"surface": gallery()}, failure("It broke")])).await;
        assert_eq!(
            (&*mixed[0], &mixed[1..=drawn.len()], &*mixed[drawn.len() + 2]),
            ("{\"a\": 1}", &drawn.map(String::from)[..], "It broke")
        );

        let long = shown(json!([{"text": code}, {"text": "Some more words. ".repeat(400)}])).await.concat();
        assert_eq!(
            long.replace("\n```\nlet", "\nlet"),
            format!("{code}{}", "Some more words. ".repeat(400)),
            "{version}"
        );
    }
    assert!(!host.log().contains("will not show"), "{}", host.log());
}

#[tokio::test]
#[ignore = "needs Node: make test-all"]
async fn folded_text_and_further_cards_show_in_the_real_processor() {
    let host = scripted().await;
    let line = format!("{}\n\n", "word ".repeat(40));
    for version in ["v0.9", "v1.0"] {
        let messages = say(&host, version, [line.as_str(); 800]).await;
        let cards = node("render.mjs", &json!({"version": version, "messages": messages}));
        let cards: Vec<String> = serde_json::from_value(cards["main"].clone()).unwrap();
        assert!(cards.len() == 2 && cards.concat() == line.repeat(800), "{version}");
    }
}
