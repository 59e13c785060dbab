"""Which scheme a corpus trains, and under which of its names."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from aspectra.errors import InputError, did_you_mean
from aspectra.model.manifest import SchemeInfo
from aspectra.model.packaged_schemes import in_general, packaged_schemes
from aspectra.model.schemes import DEFAULT_SCHEME, describe_category
from aspectra.opinions import Example

OWN_SCHEME = "custom"


def named_scheme(name: str) -> SchemeInfo:
    known = packaged_schemes()
    if name not in known:
        raise InputError(
            f"There is no scheme '{name}'.{did_you_mean(name, known)} The schemes are: "
            f"{', '.join(known)}. Leave `schemes` out to use the labels' own categories."
        )
    return known[name]


def under(scheme: SchemeInfo, example: Example) -> Example | None:
    """The example in a scheme's names; None if it is labelled for another one."""
    known = packaged_schemes()
    if example.scheme in (None, scheme.name) or scheme.name not in known:
        return scheme.translate(example)
    if scheme.name != DEFAULT_SCHEME or example.scheme not in known:
        return None
    own = example.scheme
    opinions = (replace(o, category=in_general(own, o.category or "")) for o in example.opinions)
    return replace(example, opinions=tuple(opinions), scheme=scheme.name)


def schemes_for(
    category_sets: Sequence[set[str]], inherited: Sequence[SchemeInfo] = ()
) -> list[SchemeInfo | None]:
    """A scheme for each corpus's categories: a known one, or one that the rest share."""
    fitting = [_known_fit(names, inherited) for names in category_sets]
    own = {n for names, fit in zip(category_sets, fitting, strict=True) if not fit for n in names}
    if own and any(fit and fit.name == OWN_SCHEME for fit in fitting):
        return schemes_for(category_sets)  # two schemes cannot have one name
    shared = _own_scheme(own) if own else None
    return [
        (fit or shared) if names else None
        for names, fit in zip(category_sets, fitting, strict=True)
    ]


def _known_fit(names: set[str], inherited: Sequence[SchemeInfo]) -> SchemeInfo | None:
    # Labels that use a small part of a scheme would teach the model that the rest never occurs,
    # and "price" alone may not mean the general scheme. "FOOD#PRICES" is a corrected result.
    corrected = all("#" in name for name in names)
    for scheme in (*inherited, *packaged_schemes().values()):
        most = len(names) >= 0.75 * len(scheme.names)
        if names <= set(scheme.names) and (most or (corrected and scheme in inherited)):
            return scheme
    return None


def _own_scheme(names: Iterable[str]) -> SchemeInfo:
    categories = tuple(describe_category(name) for name in sorted(names))
    return SchemeInfo(name=OWN_SCHEME, categories=categories)
