"""The frozen sentence encoder whose space a model learns to place opinions and phrases in."""

import copy
import random
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from aspectra.errors import InputError
from aspectra.model.manifest import Category
from aspectra.model.schemes import wordings
from aspectra.nn.encoder import Encoder
from aspectra.nn.heads.space import PhraseHead, mean_states
from aspectra.training.data.batches import pad_ids
from aspectra.training.fit.encoders import load_encoder, take_pieces
from aspectra.training.fit.setup import Setup
from aspectra.training.fit.start import Base

_AT_ONCE = 512
_WORDS_FOR_DIRECTIONS = 4000


@dataclass(frozen=True)
class Space:
    """It reads the run's own token ids, and is no part of the network."""

    encoder: nn.Module
    head: PhraseHead
    base: Base

    @torch.no_grad()
    def of_ids(self, ids: Tensor, mask: Tensor) -> Tensor:
        """(b, n) -> (b, D), of length one."""
        vectors: Tensor = self.head(self.encoder(ids, mask), mask)
        return vectors

    @torch.no_grad()
    def means(self, phrases: Sequence[str]) -> Tensor:
        """The encoder's mean state for each phrase."""
        device = self.head.project.weight.device
        rows = self.base.segmenter.phrases(phrases)
        order = sorted(range(len(rows)), key=lambda i: len(rows[i]))
        means = torch.zeros(len(rows), self.head.project.in_features, device=device)
        for start in range(0, len(rows), _AT_ONCE):
            some = order[start : start + _AT_ONCE]
            ids, mask = (x.to(device) for x in pad_ids([rows[i] for i in some], self.base.pad_id))
            means[some] = mean_states(self.encoder(ids, mask), mask)
        return means

    @torch.no_grad()
    def of_phrases(self, phrases: Sequence[str]) -> Tensor:
        vectors: Tensor = self.head(self.means(phrases)[:, None])
        return vectors

    def of_categories(self, categories: Sequence[Category]) -> Tensor:
        """As a user's own are placed: each at the mean of its wordings."""
        each = list(map(wordings, categories))
        rows = {phrase: row for row, phrase in enumerate({w: None for own in each for w in own})}
        vectors = self.of_phrases(list(rows))
        first, last = (vectors[[rows[own[end]] for own in each]] for end in (0, -1))
        return functional.normalize(first + last, dim=-1)


def open_space(setup: Setup, projection: dict[str, Tensor] | None) -> Space:
    """A parent's own space, or else the recipe's, narrowed by `projection` if one is given."""
    base, settings, parts = setup.base, setup.recipe.opinions, setup.network.parts
    if setup.inheritance:
        encoder, head = (copy.deepcopy(parts[name]).eval() for name in ("encoder", "phrase"))
        assert isinstance(head, PhraseHead)
        return Space(encoder, head, base)
    transformer, tokenizer, _ = load_encoder(settings.space, tokens=base.max_tokens)
    own = tokenizer.backend_tokenizer.to_str()
    take_pieces(settings.space, transformer, own, base.tokenizer_json)
    frozen = Encoder(transformer=transformer).eval().to(setup.device)
    if settings.width > frozen.width:
        raise InputError(f"opinions.width can be at most {frozen.width}, as {settings.space} is.")
    head = PhraseHead(encoder_width=frozen.width, space_width=settings.width).to(setup.device)
    space = Space(frozen, head, base)
    assert setup.prepared.subjects is not None
    if projection is None:
        words = whole_pieces(base)
        words = random.Random(0).sample(words, min(len(words), _WORDS_FOR_DIRECTIONS))
        phrases = [*setup.prepared.subjects.spellings, *words]
        projection = _main_directions(space.means(phrases).cpu().double(), settings.width)
    head.project.load_state_dict(projection)
    return space


def whole_pieces(base: Base) -> list[str]:
    """The vocabulary's pieces that are words by themselves."""
    pieces = Tokenizer.from_str(base.tokenizer_json).get_vocab()
    return sorted(piece for piece in pieces if piece.isalpha() and piece.isascii())


def _main_directions(means: Tensor, width: int) -> dict[str, Tensor]:
    """A linear layer that takes off what all phrases share, and keeps where they differ most."""
    centre = means.mean(dim=0)
    _, directions = torch.linalg.eigh((means - centre).T @ (means - centre))
    weight = directions[:, -width:].T
    return {"weight": weight.float(), "bias": -(weight @ centre).float()}


@torch.no_grad()
def place_the_rest(setup: Setup, space: Space) -> None:
    """Each category and topic that has no place yet starts where its words lie."""
    network, subjects = setup.network, setup.prepared.subjects
    assert network.places is not None
    assert network.topics is not None
    assert subjects is not None
    # A built-in category's name may be a code, which its description is not.
    described = [
        c.model_copy(update={"name": c.label}) for s in setup.schemes for c in s.categories
    ]
    if new := _unplaced(network.places.described):
        network.places.described[new] = space.of_categories([described[i] for i in new])
    if new := _unplaced(network.topics.described):
        network.topics.described[new] = space.of_phrases([subjects.vocabulary[i] for i in new])


def _unplaced(table: Tensor) -> list[int]:
    rows: list[int] = (~table.any(dim=1)).nonzero()[:, 0].tolist()
    return rows
