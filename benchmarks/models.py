"""Print the table of all models in docs/models.md."""

import argparse
from pathlib import Path

import ddrerank
from ddrerank.models import MODELS
from ddrerank.models.base import RatingModel

FOLDS = {"folds": 3}


def columns(data, models):
    for log in ("spellbook", "bigquery-etl"):
        files = data / log / "events.csv", data / log / "items.csv"
        yield f"{log}, next", ddrerank.evaluate(*files, "next", models, split=FOLDS)
    files = data / "ml-latest-small/ratings.csv", data / "ml-latest-small/movies.csv"
    yield "MovieLens, next", ddrerank.evaluate(*files, "next", models, split={"by": "last"})
    able = (n for n in models.split(",") if n == "all" or issubclass(MODELS[n], RatingModel))
    yield "MovieLens, rating", ddrerank.evaluate(*files, "rating", list(able))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds spellbook, bigquery-etl and ml-latest-small")
    parser.add_argument("--models", default="all", help="with commas between")
    found = dict(columns(**vars(parser.parse_args())))
    print("| Model |", " | ".join(found), "|\n|---" + "|---" * len(found) + "|")
    for name in dict.fromkeys(name for each in found.values() for name in each.metrics):
        cells = [
            each.cell(name, each.deciding) if name in each.metrics else ""
            for each in found.values()
        ]
        print(f"| `{name}` |", " | ".join(cells), "|")
    for title, each in found.items():
        weighted = [signal for signal, (weight, _) in each.signals.items() if weight]
        print(f"\n{title}: {each.method} {each.verdict}", *weighted)
