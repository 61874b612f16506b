import helix
from helix import model


@helix.pipeline
async def run(exchange: helix.Exchange) -> helix.Output:
    async for chunk in model.chat():
        yield chunk
