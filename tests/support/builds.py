"""Ways to act at a chosen moment of a build, or on another clock."""

import time

from ddrerank.pipeline.draft import Draft


def during_next_build(monkeypatch, act):
    """Run `act` once, after the next build has written its items and before it publishes."""
    users = Draft.users

    def interrupted(*arguments):
        monkeypatch.setattr(Draft, "users", users)
        act()
        return users(*arguments)

    monkeypatch.setattr(Draft, "users", interrupted)


def shift_clock(monkeypatch, days):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * 86_400)
