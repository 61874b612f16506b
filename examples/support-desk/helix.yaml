# A support desk: looks up an order, shows it as a card, and refunds it once the user approves.

pipelines:
  - id: order-lookup
    source: ../../target/guests/order-lookup.wasm
    config:
      orders: &orders
        A-1001: { item: Trail running shoes, total: $129.00, status: delivered }
        A-1002: { item: Walnut desk lamp, total: $84.50, status: shipped }

  - id: refund
    source: ../../target/guests/order-lookup.wasm
    config: { orders: *orders, refund: true }

agents:
  - id: support
    type: react
    model: { provider: "${PROVIDER:-openai}", model: "${MODEL:-gpt-4o}" }
    system-prompt: >
      You work at a shop's support desk. Look an order up before you talk about it. The customer sees
      it as a card, so do not repeat its details. Refund an order only when the customer asks.
    draw: false # the tools draw the cards
    tools:
      - target: wasm://order-lookup
      - target: wasm://refund
        description: Refunds a whole order. The customer is asked to confirm, so do not ask them yourself.
        approval: required

workflows:
  - id: chat
    trigger: { uri: "agui://127.0.0.1:${PORT:-4100}/?native=true" }
    steps: [{ target: "agent://support" }]

  - id: kiosk
    trigger: { uri: "a2ui://127.0.0.1:${PORT:-4100}/kiosk" }
    steps: [{ target: "agent://support" }]
