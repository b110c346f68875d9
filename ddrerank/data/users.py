"""Who is who: the users table, and the ways in which two ids are one person."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from ddrerank.data.cells import read_cells
from ddrerank.data.table import Table
from ddrerank.errors import InputError
from ddrerank.names import UserCase, folded_user, several

USER_COLUMNS = ("user_id",)


@dataclass(frozen=True)
class Roster:
    """All its ids are folded."""

    user_case: UserCase = "email"
    by_alias: dict[str, str] = field(default_factory=dict)
    teams: dict[str, list[str]] = field(default_factory=dict)  # By person.

    def person(self, user: str) -> str:
        folded = folded_user(user, self.user_case)
        return self.by_alias.get(folded, folded)


def read_roster(tables: Iterable[Table], user_case: UserCase) -> Roster:
    """A person may have several rows, as in a list of each team's members."""
    roster, owners = Roster(user_case), dict[str, str]()
    for table in tables:
        table.require(USER_COLUMNS)
        users = table.ids("user_id")
        table.refuse(users == "", "user_id", "is empty. Give the person an id, or remove the row")
        lists = (_lists(table, column) for column in ("team", "aliases"))
        for row, user, teams, aliases in zip(users.index, users, *lists, strict=True):
            person = folded_user(user, user_case)
            for name in (person, *(folded_user(alias, user_case) for alias in aliases)):
                if (owner := owners.setdefault(name, person)) != person:
                    raise InputError(
                        f"{table.origin}, row {row}: {name!r} is an id of both {owner!r} and "
                        f"{person!r}. Keep it for one."
                    )
            if teams:
                known = roster.teams.get(person, [])
                roster.teams[person] = sorted({*known, *map(str.casefold, teams)})
    roster.by_alias.update((name, owner) for name, owner in owners.items() if name != owner)
    return roster


def _lists(table: Table, column: str) -> list[list[str]]:
    if column not in table:
        return [[]] * len(table)
    return list(map(several, read_cells(table, column, None, may_be_list=True)))
