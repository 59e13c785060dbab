"""The held-out examples, under each scheme that they can be scored with."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from aspectra.opinions import Example, Layer
from aspectra.training.data.schemes import under
from aspectra.training.data.splits import Split

# Of the reviews that only map onto a scheme, every so-manyth is scored with it.
_MAPPED_STRIDE = 4


@dataclass(frozen=True)
class ValidationSet:
    """One corpus's held-out examples, in the names of one of its schemes.

    Unless it `gives_terms`, its texts are not read a second time, to classify their aspects.
    """

    corpus: str
    scheme: str | None
    examples: list[Example]
    gives_terms: bool = True

    @property
    def is_feedback(self) -> bool:
        """Whether it has whole reviews that are labelled opinion by opinion, with topics."""
        return Layer.TOPICS in self.examples[0].layers


def validation_sets(splits: Sequence[Split]) -> Iterator[ValidationSet]:
    """A corpus is not asked about a layer that it does not train."""
    for split in splits:
        settings = split.settings
        layers = {Layer.TERMS} if settings.tagger_weight and not settings.own_tagger else set()
        if split.schemes and settings.category_weight and not settings.own_queries:
            layers.add(Layer.CATEGORIES)
        layers |= {Layer.EXPRESSIONS, Layer.TOPICS, Layer.REQUESTS}
        examples = [replace(e, layers=e.layers & layers) for e in split.validation]
        if examples and not split.schemes:
            yield ValidationSet(split.name, None, examples)
        for scheme in split.schemes:
            chosen = [
                example
                for place, example in enumerate(examples)
                if example.scheme in (None, scheme.name)
                or len(split.schemes) == 1
                or place % _MAPPED_STRIDE == 0
            ]
            if translated := [x for example in chosen if (x := under(scheme, example))]:
                yield ValidationSet(split.name, scheme.name, translated, not settings.validation)
