"""A nightly job: build from the sources in ddrerank.toml, then refresh any attached fields.

python jobs/nightly.py [HOST_INDEX ID_FIELD]
"""

import logging
import sys

import ddrerank


def main(host: list[str]) -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    try:
        logging.info("%s", ddrerank.build())
        if host:
            logging.info("%s", ddrerank.attach(*host))
    except ddrerank.DdrerankError as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
