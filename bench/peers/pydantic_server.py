"""Pydantic AI behind its AG-UI adapter: `pydantic_server.py PORT MODEL_URL`."""

import sys

import fastapi
import uvicorn
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.ui.ag_ui import AGUIAdapter


def main(port: str, model_url: str) -> None:
    provider = OpenAIProvider(base_url=model_url, api_key="none")
    agent = Agent(OpenAIChatModel("m", provider=provider))

    async def chat(request: fastapi.Request) -> fastapi.Response:
        return await AGUIAdapter.dispatch_request(request, agent=agent)

    server = fastapi.FastAPI()
    server.add_api_route("/", chat, methods=["POST"])
    uvicorn.run(server, port=int(port), backlog=16384, log_level="critical")


if __name__ == "__main__":
    main(*sys.argv[1:3])
