"""Ways to act at a chosen moment of a build, or on another clock."""

import time

from ddrerank.pipeline.learning import Learner


def during_next_build(monkeypatch, act):
    """Run `act` once, after the next build has written its items and before it publishes."""
    fitted = Learner.fitted

    def interrupted(*arguments):
        monkeypatch.setattr(Learner, "fitted", fitted)
        act()
        return fitted(*arguments)

    monkeypatch.setattr(Learner, "fitted", interrupted)


def shift_clock(monkeypatch, days):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * 86_400)
