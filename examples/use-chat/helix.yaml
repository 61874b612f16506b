# Serve this with `helix-wasm-host serve`, then run `npm install && npm run dev` here.
agents:
  - id: helper
    type: react
    # Reads OPENAI_API_KEY, or OPENAI_BASE_URL for a local server such as Ollama.
    model: { provider: openai, model: "${MODEL:-gpt-4o}" }
    system-prompt: You are a helpful assistant.

workflows:
  - id: chat
    trigger:
      # With `resumable`, an answer goes on while the page reloads.
      uri: agui://127.0.0.1:${PORT:-4100}/?resumable=true&corsOrigin=${APP_ORIGIN:-http://localhost:5173}
    steps:
      - target: agent://helper
