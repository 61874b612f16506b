import helix


@helix.pipeline
async def run(exchange: helix.Exchange) -> helix.Output:
    yield f"{exchange.config['greeting']}! You said: "
    # To have a model answer, grant one in helix.yaml, add `from helix import model` above, and `yield model.chat()`.
    yield exchange.text
