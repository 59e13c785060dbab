"""The first word on how long a job will take, by a made-up clock."""

from types import SimpleNamespace

import pytest

from aspectra.jobs import forecast

from helpers import Notes

FAST = " With --model fast it is nearly twice as quick, and a bit less accurate."


def told(monkeypatch, total, model, saved=0):
    """Each text, saved or new, takes a tenth of a second."""
    clock, notes = SimpleNamespace(tenths=0), Notes()
    monkeypatch.setattr(forecast, "time", SimpleNamespace(monotonic=lambda: clock.tenths / 10))
    job = forecast.Forecast(total, SimpleNamespace(name=f"{model}@123456"), notes)
    for amount in [0] * saved + [1] * min(total, 500):
        clock.tenths += 1
        job.advance(amount)
    return notes.notes


@pytest.mark.parametrize(
    ("total", "model", "expected"),
    [
        (500, "bundled", []),
        (3000, "bundled", ["Analysing 3,000 texts will take about 5 minutes."]),
        (9000, "bundled", [f"Analysing 9,000 texts will take about 15 minutes.{FAST}"]),
        (90_000, "fast", ["Analysing 90,000 texts will take about 2.5 hours."]),
        (9000, "my-own", ["Analysing 9,000 texts will take about 15 minutes."]),
    ],
)
def test_a_long_job_says_so_once(monkeypatch, total, model, expected):
    assert told(monkeypatch, total, model) == expected


def test_saved_work_does_not_count(monkeypatch):
    assert told(monkeypatch, 3000, "bundled", saved=400) == told(monkeypatch, 3000, "bundled")
