"""What the arguments of several commands share."""

import argparse
from collections.abc import Callable
from datetime import date, time

from reviewapp.installation.config import DEFAULT_PORT as DEFAULT_PORT
from reviewapp.installation.config import time_of_day

DEFAULT_STORE = "default"

Command = Callable[[str, str], argparse.ArgumentParser]  # adds one, by name and summary


def number(text: str) -> int:
    if not (text.isascii() and text.isdigit()) or len(text) > 9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of up to nine digits")
    return int(text)


def port(text: str) -> int:
    if number(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text} is not a port from 0 to 65535")
    return int(text)


def clock_time(text: str) -> time:
    try:
        return time_of_day(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 03:00") from None


def day(text: str) -> date:
    try:
        if not 1970 < (found := date.fromisoformat(text)).year < 9999:  # the ends overflow in other zones
            raise ValueError(text)
        return found
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a date such as 2026-03-14") from None
