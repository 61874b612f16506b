import asyncio
import unittest

import helix
from helix import Exchange, http, model
from helix.testing import Host
from pipeline import run


class FakeHostTest(unittest.TestCase):
    def test_answers_as_the_real_one_does(self):
        host = Host(
            model=lambda _: ["Hel", "lo"],
            routes={"wasm://echo": lambda body: body},
            http=lambda request: http.Response(200, request.url.encode()),
        )
        answers = [host.run(run, message).text for message in ["read", "relay", "route", "session", "session"]]
        self.assertEqual(answers, ["HELLO", "<Hello>5", "there and back", "1", "2"])
        self.assertEqual(host.run(run, Exchange("a", config={"a": "http://a"})).text, "http://a/mirror?q=a%26b")

    def test_denies_what_it_was_not_given(self):
        self.assertEqual([Host().run(run, message).error.code for message in ["read", "route"]], ["denied"] * 2)


class MistakeTest(unittest.TestCase):
    def test_refuses_a_function_that_is_no_generator(self):
        async def plain(_):
            return "Hi"

        self.assertRaisesRegex(TypeError, "uses `yield`", helix.pipeline, plain)

    def test_refuses_two_bodies(self):
        self.assertRaisesRegex(TypeError, "not both", asyncio.run, http.request("POST", "http://a", body=b"", json={}))

    def test_logs_what_was_wrong_and_what_was_expected(self):
        mistakes = {
            "ToolResult.content: expected a str, not dict": lambda: helix.ToolResult("c", {}),
            "one of System, User, Assistant, ToolResult, not dict": lambda: model.chat(messages=[{"role": "user"}]),
            "User.parts: expected a list, not dict": lambda: model.chat(messages=[helix.User({"text": "Hi"})]),
            "expected a helix.Tool, not dict": lambda: model.chat(tools=[{"name": "f"}]),
        }

        @helix.pipeline
        async def mistaken(exchange):
            yield mistakes[exchange.text]()

        for message in mistakes:
            with self.assertLogs("helix") as logs:
                self.assertEqual(Host().run(mistaken, message).error.code, "pipeline_error")
            self.assertIn(message, str(logs.records[0].exc_info[1]))
