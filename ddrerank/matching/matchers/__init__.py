"""The ways of matching. Stored tags come from these too, so a new one acts after a build."""

from ddrerank.matching.matchers.abbreviations import Abbreviations
from ddrerank.matching.matchers.acronyms import Acronyms
from ddrerank.matching.matchers.compounds import Compounds
from ddrerank.matching.matchers.editions import Editions
from ddrerank.matching.matchers.endings import Endings
from ddrerank.matching.matchers.names import Names
from ddrerank.matching.matchers.phrases import Phrases
from ddrerank.matching.matchers.prefixes import Prefixes
from ddrerank.matching.matchers.typos import Typos

MATCHERS = (
    Endings(),
    Prefixes(),
    Typos(),
    Abbreviations(),
    Acronyms(),
    Compounds(),
    Phrases(),
    Names(),
    Editions(),
)
