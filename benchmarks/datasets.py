"""Items and events as the models take them."""

from ddrerank.config import load_settings
from ddrerank.evaluation.inputs import read_dataset
from ddrerank.pipeline.inputs import Sources, with_sources


def dataset(items, events, rated=False):
    settings, given = with_sources(load_settings(), Sources(items, events))
    return read_dataset(given, None, settings, rated, timed=not rated)
