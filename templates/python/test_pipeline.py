import unittest

from helix import Exchange
from helix.testing import Host
from pipeline import run


class PipelineTest(unittest.TestCase):
    def test_greets_and_repeats(self):
        outcome = Host().run(run, Exchange("ping", config={"greeting": "Hi"}))
        self.assertEqual(outcome.text, "Hi! You said: ping")
