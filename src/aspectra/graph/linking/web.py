"""Link terms to Wikipedia through JSI's Wikifier or DBpedia Spotlight, which see the sentence."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any, Literal, NamedTuple, get_args
from urllib.parse import unquote

from aspectra.errors import InputError, OutputError, ServiceError, did_you_mean
from aspectra.opinions import Span
from aspectra.system.cache import cache_folder, store

LinkerName = Literal["offline", "wikifier", "spotlight"]
# After this many failures in a row, texts fail at once for a while, so that a dead service does not
# cost each of them its own retries. One failure may be the text's fault.
_FAILURES_BEFORE_REST = 3
REST_SECONDS = 60.0


class Annotation(NamedTuple):
    start: int
    end: int
    title: str
    score: float


class WebLinker:
    """`secrets` are sent with `form`, but are no part of the cache or of any message."""

    def __init__(
        self,
        *,
        name: str,
        address: str,
        form: Mapping[str, str],
        secrets: Mapping[str, str],
        parse: Callable[[Any, str], Iterator[Annotation]],
    ) -> None:
        if not address.startswith(("http://", "https://")):
            raise InputError(f"The address of {name} must start with http:// or https://.")
        self.name = name
        self._address, self._form, self._secrets, self._parse = address, form, secrets, parse
        self._failure = ("", 0.0)
        self._in_a_row = 0

    def title(self, sentence: Span, start: int, end: int) -> str | None:
        """The page for the annotation that is the span, or else the longest one inside it."""
        start, end = start - sentence.start, end - sentence.start
        inside = [a for a in self._annotations(sentence.text) if start <= a.start < a.end <= end]
        return max(inside, key=lambda a: (a.end - a.start, a.score)).title if inside else None

    def _annotations(self, text: str) -> list[Annotation]:
        digest = hashlib.sha256(json.dumps([self._address, self._form, text]).encode()).hexdigest()
        path = cache_folder() / "links" / digest[:2] / f"{digest}.json"
        with suppress(OSError, ValueError, TypeError):
            return [Annotation(*each) for each in json.loads(path.read_bytes())]
        found = self._ask(text)
        try:
            store(path, json.dumps(found).encode())
        except OSError as error:
            raise OutputError(
                f"Cannot keep {self.name}'s answers in {path.parent}: {error.strerror}. "
                "Set XDG_CACHE_HOME to a folder that can be written to."
            ) from None
        return found

    def _ask(self, text: str) -> list[Annotation]:
        from aspectra.graph.linking.requests import post_form  # urllib3 is slow to import

        cause, until = self._failure
        if time.monotonic() >= until:
            try:
                reply = post_form(self._address, {**self._form, **self._secrets, "text": text})
                found, self._in_a_row = list(self._parse(reply, text)), 0
                return found
            except ServiceError as error:
                cause = str(error)
            except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError):
                cause = "its answer does not have the documented form"
            self._in_a_row += 1
            if self._in_a_row >= _FAILURES_BEFORE_REST:
                self._failure = (cause, time.monotonic() + REST_SECONDS)
        raise ServiceError(
            f"Linking with {self.name} failed: {cause}. Check its address"
            f"{' and key' * bool(self._secrets)}, or use the offline linker. "
            "The answers so far are kept, and will not be asked for again."
        )


def open_service(linker: str) -> WebLinker | None:
    """The service of that name, or None for the offline linker."""
    if linker == "wikifier":
        if not (key := os.environ.get("ASPECTRA_WIKIFIER_KEY", "").strip()):
            raise InputError(
                "Wikifier needs a key. Register at wikifier.org, and set ASPECTRA_WIKIFIER_KEY."
            )
        return WebLinker(
            name="Wikifier",
            address=os.environ.get("ASPECTRA_WIKIFIER_URL")
            or "https://www.wikifier.org/annotate-article",
            # A threshold of 1 keeps every annotation, as in the AR-BERT authors' code.
            form={"lang": "en", "support": "true", "ranges": "false", "includeCosines": "false"}
            | {"pageRankSqThreshold": "1", "applyPageRankSqThreshold": "true"},
            secrets={"userKey": key},
            parse=_wikifier,
        )
    if linker == "spotlight":
        return WebLinker(
            name="DBpedia Spotlight",
            address=os.environ.get("ASPECTRA_SPOTLIGHT_URL")
            or "https://api.dbpedia-spotlight.org/en/annotate",
            form={"confidence": "0.35"},
            secrets={},
            parse=_spotlight,
        )
    if linker != "offline":
        names = get_args(LinkerName)
        raise InputError(
            f"'{linker}' is not a linker.{did_you_mean(str(linker), names)} "
            f"The linkers are: {', '.join(names)}."
        )
    return None


def _wikifier(reply: Any, text: str) -> Iterator[Annotation]:
    # The unit of the character offsets is not documented, so the words' positions come first.
    pieces = [*chain(*zip(reply.get("spaces", ()), reply.get("words", ()), strict=False))]
    bounds = list(accumulate(map(len, pieces)))
    by_words = bool(pieces) and text.startswith("".join(pieces))
    for annotation in reply["annotations"]:
        title = str(annotation["title"])
        for support in annotation.get("support", ()):
            if by_words:
                start, end = bounds[2 * int(support["wFrom"])], bounds[2 * int(support["wTo"]) + 1]
            else:
                start, end = int(support["chFrom"]), int(support["chTo"]) + 1
            yield Annotation(start, end, title, float(support.get("pageRank", 0)))


def _spotlight(reply: Any, text: str) -> Iterator[Annotation]:
    if "@text" not in reply:
        raise KeyError("@text")
    resources = reply.get("Resources", [])
    units = text.encode("utf-16-le", "surrogatepass")
    for resource in [resources] if isinstance(resources, dict) else resources:
        offset, words = int(resource["@offset"]), str(resource["@surfaceForm"])
        # A Java server counts an emoji as two.
        start = len(units[: 2 * offset].decode("utf-16-le", "surrogatepass"))
        if not text.startswith(words, start):
            start = offset
        title = unquote(resource["@URI"].partition("/resource/")[2]).replace("_", " ")
        yield Annotation(start, start + len(words), title, float(resource["@similarityScore"]))
