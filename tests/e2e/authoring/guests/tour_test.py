import unittest

from helix import Exchange, http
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
