"""How column and action names are compared."""


def plain_name(name: object) -> str:
    """Case is ignored, and a space equals an underscore.

    >>> plain_name(" User ID")
    'user_id'
    """
    return "_".join(str(name).casefold().split())
