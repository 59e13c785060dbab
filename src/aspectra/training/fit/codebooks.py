"""File opinions under codebooks that are drawn from the themes, as a user's own would be."""

import random
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from aspectra.model.schemes import describe_category
from aspectra.training.data.batches import pad
from aspectra.training.data.subjects import Subjects, Theme
from aspectra.training.fit.space import Space

_BOOKS = 300  # for each scheme
_LARGEST = 22
_OWN_SHARE = 0.45
_MOST_OVERLAP = 0.25
# A category from another domain takes nothing, unless it is this like the opinion's topic.
_FOREIGN_LIKENESS = 0.2
# At analysis a description is placed by the model itself, which errs by about this much.
_NOISE = 0.3
_NO, _MAYBE, _SURE = range(3)


class Codebooks:
    def __init__(self, subjects: Subjects, space: Space, device: torch.device) -> None:
        themes, chance = subjects.themes, random.Random(0)
        self._membership = torch.zeros(len(subjects.kinds), len(themes), dtype=torch.int8)
        by_scheme = defaultdict(list)
        for column, theme in enumerate(themes):
            self._membership[theme.maybe, column] = _MAYBE
            self._membership[theme.sure, column] = _SURE
            by_scheme[theme.scheme].append(column)
        members = [frozenset(theme.sure) for theme in themes]
        books = [
            _draw(own, themes, members, chance) for own in by_scheme.values() for _ in range(_BOOKS)
        ]

        wordings: dict[tuple[str, str], int] = {}
        worded = [
            [wordings.setdefault(each, len(wordings)) for each in _word(book, themes, chance)]
            for book in books
        ]
        order = {scheme: place for place, scheme in enumerate(by_scheme)}
        self._vectors = space.of_categories([describe_category(*each) for each in wordings])
        self._membership = self._membership.to(device)
        self._themes, self._worded = pad(books, -1).to(device), pad(worded, 0).to(device)
        self._scheme_of_theme = torch.tensor([order[t.scheme] for t in themes], device=device)
        self._scheme_of_kind = torch.tensor(
            [order[k.scheme] for k in subjects.kinds], device=device
        )

    def loss(self, places: Tensor, none: Tensor, kinds: Tensor, topics: Tensor) -> Tensor:
        """-log of the probability of any right answer, with another codebook for each opinion.

        `places` (k, D) and `none` (k,) are the head's. `kinds` (k,) and `topics` (k, D) are gold.
        """
        schemes = self._scheme_of_kind[kinds]
        books = schemes * _BOOKS + torch.randint_like(schemes, _BOOKS)
        themes, vectors = self._themes[books], self._vectors[self._worded[books]]
        membership = self._membership[kinds[:, None], themes] * (themes >= 0)
        foreign = (themes >= 0) & (self._scheme_of_theme[themes] != schemes[:, None])
        alike = (vectors * topics[:, None]).sum(dim=-1) > _FOREIGN_LIKENESS
        sure = membership == _SURE
        homeless = ~sure.any(dim=1, keepdim=True)
        right = sure | (homeless & ((membership == _MAYBE) | (foreign & alike)))

        noise = torch.randn_like(vectors) * _NOISE * vectors.shape[-1] ** -0.5
        logits = (functional.normalize(vectors + noise, dim=-1) * places[:, None]).sum(dim=-1)
        logits = torch.cat([logits.masked_fill(themes < 0, -torch.inf), none[:, None]], dim=1)
        wrong = ~torch.cat([right, homeless], dim=1)
        return -logits.log_softmax(dim=1).masked_fill(wrong, -torch.inf).logsumexp(dim=1)


def _draw(
    own: Sequence[int],
    themes: Sequence[Theme],
    members: Sequence[frozenset[int]],
    chance: random.Random,
) -> list[int]:
    """Some of the scheme's own categories, or themes of any coarseness that overlap little."""
    book: list[int] = []
    if chance.random() < _OWN_SHARE:
        kept = chance.choice([1.0, 1.0, 0.8, 0.6, 0.4])
        book = [i for i in own if themes[i].is_category and chance.random() < kept]
    if not book:
        size, taken = chance.randint(3, _LARGEST - 2), set[int]()
        # Lone topics are many, and would crowd out the rest.
        order = sorted(own, key=lambda i: chance.random() * (1 if themes[i].descriptions else 3))
        for i in order:
            if len(book) < size and len(members[i] & taken) <= _MOST_OVERLAP * len(members[i]):
                book.append(i)
                taken |= members[i]
    strangers = chance.choices(range(len(themes)), k=chance.choice([0, 0, 1, 2]))
    return [*book, *(i for i in strangers if i not in own)][:_LARGEST]


def _word(
    book: Sequence[int], themes: Sequence[Theme], chance: random.Random
) -> list[tuple[str, str]]:
    """A name for each, and in half of the codebooks a description."""
    described = chance.random() < 0.5
    return [
        (chance.choice(names), chance.choice(descriptions) if described and descriptions else "")
        for _, names, descriptions, *_ in (themes[i] for i in book)
    ]
