//! A tool for agents: finds an order and shows it as a card. With `refund: true` in its `config:`
//! it refunds the order first, so that one component can be two tools with different rules.
//!
//! The orders come from `config:` and refunds are kept in the thread's session, where a shop
//! would call its own API.

use std::collections::{BTreeMap, BTreeSet};

use helix::a2ui::{Button, Card, Column, Event, Surface, Text, labelled, nodes};
use helix::{Error, Exchange, Output, json, session};
use schemars::JsonSchema;
use serde::Deserialize;

/// Finds an order by its number and shows it to the customer as a card.
#[derive(Deserialize, JsonSchema)]
struct Lookup {
    /// The order's number, such as A-1001.
    order: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Shop {
    orders: BTreeMap<String, Order>,
    refund: bool,
}

#[derive(Deserialize)]
struct Order {
    item: String,
    total: String,
    status: String,
}

#[helix::pipeline(tool = Lookup)]
async fn order_lookup(exchange: Exchange, out: &Output) -> helix::Result<()> {
    let shop: Shop = exchange.config()?;
    let number = exchange.json::<Lookup>()?.order.trim().to_uppercase();
    let order = shop.orders.get(&number).ok_or_else(|| Error::new(format!("There is no order {number}.")))?;
    if shop.refund {
        refund(&number).await?;
    }
    let is_refunded = session::get::<BTreeSet<String>>().await?.contains(&number);
    let status = if is_refunded { "refunded" } else { &order.status };

    let mut rows = nodes![
        Text::heading(format!("Order {number}")),
        labelled("Item", Text::plain(&order.item)),
        labelled("Total", Text::plain(&order.total)),
        labelled("Status", Text::plain(status)),
    ];
    if !is_refunded {
        rows.push(Button::labelled("Refund", Event::new("refund").context("order", &*number)).id("refund").into());
    }
    out.surface(&Surface::new(Card::new(Column::new(rows)))).await?;
    out.json(&json!({ "order": number, "item": order.item, "total": order.total, "status": status })).await
}

async fn refund(number: &str) -> helix::Result<()> {
    let mut is_first = false;
    session::update(|refunded: &mut BTreeSet<String>| is_first = refunded.insert(number.to_owned())).await?;
    if is_first { Ok(()) } else { Err(Error::new(format!("Order {number} has been refunded already."))) }
}
