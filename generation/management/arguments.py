"""The options that several commands take."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

from evalplatform.core.limits import MAX_NUMBER
from generation.models import Queue
from generation.systems import catalog


def whole_number(least: int) -> Callable[[str], int]:
    """Make the type of an option that takes a whole number of at least this."""

    def number(text: str) -> int:
        if not least <= int(text) <= MAX_NUMBER:
            raise ArgumentTypeError(f"should be from {least} to {MAX_NUMBER}")
        return int(text)

    return number


def name_and_value(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"“{text}” should look like NAME=VALUE")
    return name, value


def add_set_option(parser: ArgumentParser, *, metavar: str, help: str) -> None:
    """Add --set, whose pairs of a name and a value are collected as `changes`."""
    parser.add_argument(
        "--set",
        dest="changes",
        action="append",
        default=[],
        type=name_and_value,
        metavar=metavar,
        help=help,
    )


def add_job_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("system", choices=catalog.SYSTEMS)
    parser.add_argument("--limit", type=whole_number(1), metavar="N", help="use the first N only")
    parser.add_argument("--seed", type=whole_number(0), default=0)
    parser.add_argument("--queue", choices=Queue.values, help="which workers may do it")
