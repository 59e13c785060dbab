"""Where long work reports to."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

_log = logging.getLogger("aspectra")


class Monitor:
    """Logs to the "aspectra" logger and shows no progress. Subclass it to show more."""

    def note(self, message: str) -> None:
        """Something that the user should know, such as which column was taken."""
        _log.info("%s", message)

    def warn(self, message: str) -> None:
        """Something that may make the results wrong."""
        _log.warning("%s", message)

    def ask(self, question: str, choices: Sequence[str]) -> str | None:
        """One of the choices, or None if there is nobody to ask, which then gives an error."""
        return None

    @contextmanager
    def task(
        self, title: str, *, total: int, unit: str, done: int = 0
    ) -> Iterator[Callable[[int], None]]:
        """A stretch of work. What this yields is called with each amount that is finished."""
        yield lambda amount: None
