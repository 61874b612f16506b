pipelines:
  - id: {{name}}
    source: ./pipeline.wasm
    # The pipeline reads this as its `config`.
    config:
      greeting: Hello
    # It can reach nothing but what is listed here.
    allow:
      models: [] # such as [openai], with `model: { provider: openai, model: gpt-5-mini }` beside `source`
      http: [] # such as ["https://api.example.com"]
      routes: [] # such as ["agent://helper"]

workflows:
  - id: chat
    trigger:
      uri: agui://127.0.0.1:4100/
    steps:
      - target: wasm://{{name}}
