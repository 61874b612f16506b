import asyncio
import random

import helix
from helix import files, http, model, routes, session, tools, transcript


@helix.tool("Gives a tour.", {"type": "object", "required": ["message"]})
async def run(exchange):
    match exchange.text:
        case _ if "helix.resume" in exchange.properties:
            for call in await tools.answered():
                yield tools.call(call)
        case _ if isinstance(exchange.body, helix.Json):
            yield helix.Json([exchange.json["message"]])
        case "read" | "refuse":
            async for token in model.chat():
                yield token.upper()
        case "relay":
            reply = model.chat()
            yield "<"
            yield reply
            await reply.turn()
            yield f">{len((await reply.turn()).text)}"
        case "tools":
            reply = model.chat(tools=await tools.available())
            yield reply
            for call in (await reply.turn()).tool_calls:
                yield tools.call(call)
        case "prompt":
            yield model.chat("Summarise", system="Be brief.")
        case "transcript":
            yield model.chat(messages=transcript.messages(), with_transcript=False)
        case "files":
            [given] = exchange.media
            copy = files.create(given.media_type, files.read(given), given.name)
            await model.chat(messages=[helix.User([copy])], with_transcript=False).turn()
            yield f"{copy.name} {copy.size} {files.read(copy, 1, 3).decode()}"
        case "chunks":
            async for chunk in routes.call("wasm://misbehave", exchange.config["chunks"]):
                yield chunk
        case "not bytes":
            yield files.create("text/plain", 5)
        case "impatient":
            reply = model.chat()
            while True:
                try:
                    yield await asyncio.wait_for(anext(reply), 0.001)
                except TimeoutError:
                    continue
                except StopAsyncIteration:
                    break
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
            response = await http.request("POST", url, query={"q": "a&b"}, body=("é" * 100_000).encode())
            yield helix.Custom("vary", response.headers.get("vary"))
            yield response.text()
