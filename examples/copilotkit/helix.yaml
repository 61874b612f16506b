# Serve this with `helix-wasm-host serve`, then run `npm install && npm run dev` here.
pipelines:
  - id: form
    source: ${GUESTS:-../../target/guests}/form.wasm

agents:
  - id: helper
    type: react
    # Reads OPENAI_API_KEY, or OPENAI_BASE_URL for a local server such as Ollama.
    model: { provider: openai, model: "${MODEL:-gpt-4o}" }
    system-prompt: You are a helpful assistant.

workflows:
  - id: chat
    trigger:
      uri: agui://127.0.0.1:${PORT:-4100}/?corsOrigin=${APP_ORIGIN:-http://localhost:5173}
    steps:
      - choice:
          # "Book a table" draws a card and needs no model. Clicks on the card come back here.
          - when: >
              header("HelixA2UIEventType") in ["book", "restart"]
              || (type(payload) == string && payload.matches("(?i)book a table"))
            steps:
              - target: wasm://form
          - otherwise:
              - target: agent://helper
