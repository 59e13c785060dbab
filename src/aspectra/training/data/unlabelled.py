"""Items with no labels, on which a teacher's probabilities are the targets."""

import random
from collections.abc import Collection, Sequence
from itertools import chain

from aspectra.errors import InputError
from aspectra.model.manifest import SchemeInfo
from aspectra.monitor import Monitor
from aspectra.text.segmenter import Draft, Segmenter
from aspectra.text.words import sentence_key
from aspectra.training.data.aligner import without_withheld
from aspectra.training.data.items import Item
from aspectra.training.data.reviews import read_reviews
from aspectra.training.recipe import UnlabelledSettings

# A long review teaches less than several short ones in the same time.
_MOST_CHARACTERS = 1200
# The benchmarks and many survey answers are lone sentences, so some reviews are also read that way.
_APART_SHARE = 0.3
_MOST_APART = 3
_AT_ONCE = 1000


def unlabelled_items(
    settings: UnlabelledSettings,
    segmenter: Segmenter,
    schemes: Sequence[SchemeInfo],
    withheld: Collection[str],
    monitor: Monitor,
) -> list[Item]:
    """No validation or test text is among them, nor any test sentence."""
    names = [scheme.name for scheme in schemes]
    if unknown := set(settings.schemes).difference(names):
        raise InputError(f"No corpus trains the scheme '{min(unknown)}', which unlabelled lists.")
    chance = random.Random(0)
    texts = read_reviews(settings.reviews, monitor)
    chance.shuffle(texts)
    drafts: list[Draft] = []
    for text in [text for text in texts if sentence_key(text) not in withheld][: settings.most]:
        draft = segmenter.split(text[: _MOST_CHARACTERS + 1])
        early = [sentence for sentence in draft.sentences if sentence.end < _MOST_CHARACTERS]
        drafts.append(draft := without_withheld(draft._replace(sentences=early), withheld))
        if len(draft.sentences) > 1 and chance.random() < _APART_SHARE:
            apart = chance.sample(draft.sentences, min(_MOST_APART, len(draft.sentences)))
            drafts += [draft._replace(sentences=[sentence]) for sentence in apart]
    items: dict[tuple[int, ...], Item] = {}
    asked = tuple(map(names.index, settings.schemes))
    for start in range(0, len(drafts), _AT_ONCE):
        for excerpt in chain.from_iterable(segmenter.segment(drafts[start : start + _AT_ONCE])):
            item = items[excerpt[0].ids] = Item(excerpt[0].ids, schemes=asked)
            item.lay_out(excerpt)
    return list(items.values())
