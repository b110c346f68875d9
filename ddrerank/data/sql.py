"""The rows of a SQL query, through SQLAlchemy."""

from collections.abc import Iterator

import pandas as pd

from ddrerank import extras
from ddrerank.data.table import Table
from ddrerank.errors import InputError, SettingsError


def query_tables(url: str, sql: str, block: int) -> Iterator[Table]:
    """The query runs as it is written, in a transaction that is never committed."""
    sqlalchemy = extras.require("sql", "A SQL source")
    try:
        engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    except ModuleNotFoundError as error:
        raise SettingsError(f"The database's driver is missing: pip install {error.name}") from None
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise SettingsError("Setting 'url' is not a SQLAlchemy URL, like sqlite:///a.db.") from None
    origin = f"The query on {engine.url.set(query={}).render_as_string(hide_password=True)}"
    try:
        with engine.connect() as connection:
            streaming = connection.execution_options(stream_results=True, no_parameters=True)
            result = streaming.exec_driver_sql(sql)
            for number, rows in enumerate(result.partitions(block)):
                frame = pd.DataFrame(
                    list(map(tuple, rows)), columns=list(result.keys()), dtype=object
                )
                yield Table(frame.set_axis(frame.index + number * block + 1), origin)
    except sqlalchemy.exc.SQLAlchemyError as error:
        cause = " ".join(str(getattr(error, "orig", error)).split())
        raise InputError(f"{origin} failed: {cause}. Check 'url' and 'sql'.") from None
