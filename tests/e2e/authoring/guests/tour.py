import asyncio
import random

import helix
from helix import http, model, routes, session


@helix.pipeline
async def run(exchange):
    match exchange.text:
        case "read" | "refuse":
            async for token in model.chat():
                yield token.upper()
        case "relay":
            reply = model.chat()
            yield "<"
            yield reply
            yield f">{len((await reply.turn()).text)}"
        case "route":
            yield routes.call("wasm://echo", "there and back")
        case "long":
            yield "a" + "😀" * 300_000
        case "many":
            for _ in range(5000):
                yield "x "
        case "sleep":
            yield "before "
            await asyncio.sleep(0.005)
            yield "after"
        case "state":
            yield helix.State({"count": 1})
            yield helix.Custom("seen", [True])
        case "deliberate":
            raise helix.Error("No such order.", "bad_request")
        case "accident":
            raise ValueError("hunter2")
        case "session":
            yield str(await session.update(lambda visits: (visits or 0) + 1))
        case "surrogate":
            yield "a\ud83d"
        case "number":
            yield 7
        case "twice":
            reply = model.chat()
            yield reply
            yield reply
        case "timeout":
            try:
                await asyncio.wait_for(asyncio.sleep(3600), 0.005)
            except TimeoutError:
                yield "gave up"
        case "random":
            yield str(random.random())
        case origin:
            url = f"{exchange.config[origin]}/mirror"
            yield (await http.request("POST", url, query={"q": "a&b"}, body=("é" * 100_000).encode())).text()
