"""What tokens cost: the table that ships with Dreamdesk, under the operator's own `prices.toml`."""

import re
import tomllib
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from pathlib import Path

from django.conf import settings

from memoryapp.core.errors import DreamdeskError

SHIPPED = Path(__file__).with_name("prices.toml")
MILLIONTH = Decimal("0.000001")


@dataclass(frozen=True)
class Usage:
    """Tokens. `input` leaves out those that were read from the cache or written to it."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0

    @property
    def all_input(self) -> int:
        return self.input + self.cache_read + self.cache_write


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: Decimal
    output: Decimal
    cache_read: Decimal
    cache_write: Decimal

    def of(self, usage: Usage) -> Decimal:
        millionths = sum((rate * getattr(usage, name) for name, rate in vars(self).items()), Decimal(0))
        return (millionths * MILLIONTH).quantize(MILLIONTH, ROUND_UP)


FREE = Price(*[Decimal(0)] * 4)


def own_table() -> Path:
    return Path(settings.HOME, "prices.toml")


def listed_price(model: str) -> Price | None:
    """Looks a model's price up. The tables are read each time, so that an edit needs no restart."""
    table = _read(SHIPPED) | _read(own_table())
    # A gateway puts the vendor in front and writes 5.5 for 5-5, and a snapshot has its date behind.
    bare = re.sub(r"^.*/|-\d{8}$", "", model)
    return table.get(model) or table.get(bare) or table.get(bare.replace(".", "-"))


def dollars(amount: Decimal) -> str:
    return f"${amount:,.2f}" if amount >= Decimal("0.1") or amount == round(amount, 2) else f"${amount:.4f}"


def _read(file: Path) -> dict[str, Price]:
    try:
        tables = tomllib.loads(file.read_text("utf-8-sig"), parse_float=Decimal) if file.is_file() else {}
    except ValueError as error:
        raise DreamdeskError(f"{file} is not valid TOML in UTF-8: {error}.") from None
    prices = {}
    for model, rates in tables.items():
        is_table = isinstance(rates, dict) and {"input", "output"} <= rates.keys() <= vars(FREE).keys()
        if not is_table or not all(map(_is_rate, rates.values())):
            raise DreamdeskError(
                f'In {file}, ["{model}"] must have input and output, and may have cache_read and cache_write, each in'
                " dollars for a million tokens. Put quotation marks around a model's name."
            )
        prices[model] = Price(**{name: Decimal(rates.get(name, rates["input"])) for name in vars(FREE)})
    return prices


def _is_rate(value: object) -> bool:
    return isinstance(value, int | Decimal) and Decimal(value).is_finite() and 0 <= value <= 10_000
