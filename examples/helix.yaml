# What `make run` serves, on loopback. Only /helper needs a model.
pipelines:
  - id: echo
    source: ../target/guests/echo.wasm
  - id: form
    source: ../target/guests/form.wasm

agents:
  - id: helper
    type: react
    # Reads OPENAI_API_KEY, or OPENAI_BASE_URL for a local server such as Ollama.
    model: { provider: openai, model: "${MODEL:-gpt-4o}" }
    system-prompt: You are a helpful assistant.

workflows:
  - id: echo
    trigger: { uri: "agui://127.0.0.1:4100/?native=true" }
    steps:
      - target: wasm://echo

  - id: helper
    trigger: { uri: "agui://127.0.0.1:4100/helper?native=true" }
    steps:
      - target: agent://helper

  - id: form
    trigger: { uri: "a2ui://127.0.0.1:4200/" }
    steps:
      - target: wasm://form
