"""Figures, each beside the bar that it has to meet."""


class Report:
    def __init__(self) -> None:
        self.misses = 0

    def note(self, what: str, figure: float, unit: str = "", bar: str = "", verdict: str = "") -> None:
        print(f"  {what:<58}{figure:>12,.{0 if figure == int(figure) else 2}f} {unit:<4}{bar:<14}{verdict}", flush=True)

    def judge(self, what: str, figure: float, unit: str, bar: str, holds: bool) -> None:
        self.misses += not holds
        self.note(what, figure, unit, bar, "ok" if holds else "MISSED")

    def at_most(self, what: str, figure: float, bar: float, unit: str = "") -> None:
        self.judge(what, figure, unit, f"<= {bar:,g}", figure <= bar)

    def at_least(self, what: str, figure: float, bar: float, unit: str = "") -> None:
        self.judge(what, figure, unit, f">= {bar:,g}", figure >= bar)
