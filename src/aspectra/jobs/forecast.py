"""Say early how long a long job will take."""

import time

from aspectra.model.folder import is_default
from aspectra.model.model import Model
from aspectra.monitor import Monitor

# The first texts are read in small batches, so a forecast from less would be too gloomy.
_WATCH_SECONDS = 10
_WORTH_TELLING, _WORTH_HURRYING = 60, 600


class Forecast:
    """For `total` texts that are yet to be analysed. It speaks once at most."""

    def __init__(self, total: int, model: Model, monitor: Monitor) -> None:
        self._total, self._model, self._monitor = total, model, monitor
        self._started, self._done, self._told = time.monotonic(), 0, False

    def advance(self, amount: int) -> None:
        self._done += amount
        if not self._done:  # still passing over work that was saved
            self._started = time.monotonic()
        if self._told or (spent := time.monotonic() - self._started) < _WATCH_SECONDS:
            return
        self._told, seconds = True, spent * self._total / self._done
        if seconds > _WORTH_TELLING:
            line = f"Analysing {self._total:,} texts will take about {_roughly(seconds)}."
            if seconds > _WORTH_HURRYING and is_default(self._model):
                line += " With --model fast it is nearly twice as quick, and a bit less accurate."
            self._monitor.note(line)


def _roughly(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 120:
        return f"{round(minutes / 30) / 2:g} hours"
    return "a minute" if minutes == 1 else f"{minutes} minutes"
