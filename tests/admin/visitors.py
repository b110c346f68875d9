"""Made-up traffic for an experiment."""

from ddrerank import Event


def let_win(ranker, arm):
    """Enough users search, and only those in this arm open a hit."""
    results = {f"guest{n}": ranker.search(f"guest{n}", "party", size=1) for n in range(110)}
    ranker.record_many(
        [Event(user, r.hits[0].id, "search") for user, r in results.items() if r.variant == arm]
    )
    ranker.services.shown.flush()
