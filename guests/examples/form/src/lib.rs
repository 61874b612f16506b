//! Draws a booking form, and answers its click by redrawing the surface.

use helix::a2ui::{Button, Card, Click, Column, Field, FieldKind, Form, Node, Surface, Text, labelled, nodes};
use helix::{Exchange, Output, Value};

#[helix::pipeline]
async fn form(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let body: Value = exchange.json().unwrap_or_default();
    let content = match Click::of(&body) {
        Some(click) if click.name == "book" => confirmation(click)?,
        Some(_) => booking_form(),
        None => {
            out.text("Tell me who is coming, and I will book a table.").await?;
            booking_form()
        }
    };
    out.surface(&Surface::new(Card::new(content))).await
}

fn booking_form() -> Node {
    let fields = [
        Field::new("name", "Name").required(),
        Field::new("guests", "Guests").kind(FieldKind::Number).value(2),
        Field::new("seating", "Seating").kind(FieldKind::Choice).options(["Inside", "Terrace"]).value("Inside"),
    ];
    Column::new(nodes![Text::heading("Book a table"), Form::new("book", fields).button("Book")]).into()
}

fn confirmation(click: Click<'_>) -> helix::Result<Node> {
    // The form's own checks run in the browser, so anything can arrive here.
    if click.text("name").trim().is_empty() {
        return Err(helix::Error::new("A booking needs a name."));
    }
    let row = |label, key| labelled(label, Text::plain(click.text(key)));
    Ok(Column::new(nodes![
        Text::heading("Booked"),
        row("Name", "name"),
        row("Guests", "guests"),
        row("Seating", "seating"),
        Button::labelled("Book another", "restart"),
    ])
    .into())
}
