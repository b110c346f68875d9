"""How column and action names are compared, and how exports spell a missing value."""

DATABASE_NULLS = ("\\N", "NULL")
ANY_NULLS = (*DATABASE_NULLS, "null", "(null)", "None", "nan", "NaN", "NaT", "<NA>", "N/A")


def plain_name(name: object) -> str:
    """Case is ignored, and a space equals an underscore.

    >>> plain_name(" User ID")
    'user_id'
    """
    return "_".join(str(name).casefold().split())
