"""Words that say little about which item is meant.

A catalog's own counts cannot reveal them: among table names, `by` is as rare as `revenue`. They
still match, but count for little. Words are listed without accents, and those that are also common
in identifiers (`us`, `no`, `id`, `die`) are left out.
"""

_BY_LANGUAGE = {
    "English": """
        a about also among an and any are as at be been between both by can could did do does each
        for from had has have how i in into is it its me my of on or our per please should than
        that the their then there these this those to was we were what when where which who whom
        whose why with would you your""",
    "asking a catalog": """
        all data dataset datasets find get give list need select show table tables tell want""",
    "German": "auf aus dem den der ein eine einer fur im ist mit nach oder und von welche zu zum",
    "French": "aux avec dans des du et la le les ou pour quel quelle qui sur une",
    "Spanish, Portuguese and Italian": "che da de del della di el em las los para por que una y",
    "Dutch": "een het naar van voor",
    "Czech and Polish": "dla je jsou ktere na nebo oraz podle pro ve ze",
    "Russian": "в для и из к как на о по с что",
}

STOP_WORDS = frozenset(" ".join(_BY_LANGUAGE.values()).split())
