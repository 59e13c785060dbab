"""FABSA (Kontonatsios et al. 2023): a table of whole reviews, each with a list of categories."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from aspectra.corpora.checks import parse_polarity, reading
from aspectra.opinions import Example, Layer, Opinion
from aspectra.system.checksums import sha256
from aspectra.tables.table import as_text
from aspectra.text.words import sentence_key

FABSA_COLUMNS = frozenset(["text", "labels", "org_index", "industry"])
_NAMES = {
    "account-management.account-access": "account access",
    "company-brand.competitor": "competitors",
    "company-brand.general-satisfaction": "general satisfaction",
    "company-brand.reviews": "reviews",
    "logistics-rides.speed": "speed of delivery or rides",
    "online-experience.app-website": "app or website",
    "purchase-booking-experience.ease-of-use": "ease of use",
    "staff-support.attitude-of-staff": "attitude of staff",
    "staff-support.email": "email support",
    "staff-support.phone": "phone support",
    "value.discounts-promotions": "discounts and promotions",
    "value.price-value-for-money": "price and value for money",
}


def read_fabsa(
    name: str, records: Sequence[tuple[int, Mapping[str, Any]]]
) -> Iterator[tuple[str, Example]]:
    """Each text once, with its split. The file has none, so a fifth is `dev`, the rest `test`."""
    seen = set()
    for row, record in records:
        text = as_text(record["text"])
        if text in seen:
            continue
        seen.add(text)
        with reading(name, f"record {row}"):
            labels = [label.rpartition(".") for label in ast.literal_eval(record["labels"])]
            opinions = tuple(
                Opinion(category=_NAMES.get(category, category), polarity=polarity)
                for category, _, spelling in labels
                if (polarity := parse_polarity(spelling))
            )
        digest = sha256(sentence_key(text).encode(errors="replace"))
        split = "test" if int(digest, 16) % 5 else "dev"
        yield split, Example(text, opinions, frozenset([Layer.CATEGORIES]))
