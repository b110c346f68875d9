"""What each contender and metric in a report is, for a reader who has not seen the manual."""

from ddrerank.models import MODELS

_CONTENDERS = {
    "ddrerank": "The blend as it would serve, with its weights fitted to the training part.",
    "bm25": "A rival: the usual text ranking, forgiving a typo. It is the same for every user.",
    "popularity": "A rival that favours what everyone has used most.",
    "own_frequency": "A rival that favours what this user has used most.",
    "recipe": "A rival: Elastic's history recipe, which lifts a user's own items up to 4.5 times.",
    "mean": "A rival that predicts the mean of all ratings.",
    "item_mean": "A rival that predicts the item's mean rating.",
    "biases": "A rival that adds the user's and the item's usual offsets to the mean.",
}
_METRICS = {
    "mrr": "1 ÷ the rank of the first right item, or 0 below the cut.",
    "ndcg": "How near the top the right items are, where 1 is the best possible order.",
    "map": "The mean of the precision at each right item.",
    "precision": "The share of the listed items that are right.",
    "recall": "The share of the right items that are listed.",
    "f1": "The harmonic mean of precision and recall.",
    "hit_ratio": "The share of lists with a right item.",
    "auc": "The chance that a right item ranks above a wrong one.",
    "coverage": "The share of all items that were ever listed.",
    "novelty": "The share of users who were not given a listed item, on average.",
    "novelty_bits": "The same idea in bits: −log2 of the share who were.",
    "diversity": "How unlike each other a list's items read, from 0 to 1.",
    "found_nothing": "The share of queries without a hit. Lower is better.",
    "rmse": "The root of the mean squared error of a rating. Lower is better.",
    "mae": "The mean absolute error of a rating. Lower is better.",
    "mse": "The mean squared error of a rating. Lower is better.",
}
_PARTS = {
    "repeat": "The same, for items that the user had opened before.",
    "first": "The same, for items that were new to the user.",
}


def contender_meaning(name: str, task: str) -> str:
    if task == "judged" and name == "ddrerank":
        return "Its text score alone, with no history."
    if name in MODELS and task == "rating":
        return "A model that predicts ratings."
    if name in MODELS:
        alone = f"One model by itself, with the signal “{MODELS[name].meaning}”."
    else:
        alone = _CONTENDERS.get(name, "")
    multiplies = task == "search" and name not in ("ddrerank", "bm25")
    return f"{alone} It multiplies the score of bm25." if multiplies else alone


def metric_meaning(name: str) -> str:
    return _METRICS.get(name) or _PARTS.get(name.rpartition("_")[2], "")
