"""The errors that a user can cause. Each message names the cause and the remedy."""

import difflib
import importlib.util
from collections.abc import Iterable
from numbers import Real


class AspectraError(Exception):
    """Base of every error that is the input's fault and not a bug."""


class InputError(AspectraError, ValueError):
    """A text, file, option or recipe cannot be used."""


class ModelError(AspectraError):
    """A model is missing, damaged, too new, or cannot do what was asked."""


class DeviceError(AspectraError):
    """The device that was asked for cannot be used."""


class ServiceError(AspectraError):
    """A web service that the user asked for does not answer as it should."""


class OutputError(AspectraError):
    """A result cannot be written."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Stop with the pip command when one of an extra's modules is not installed."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise AspectraError(
                f"{purpose} needs the '{extra}' extra ({module} is not installed). "
                f'In your clone of Aspectra, run: pip install ".[{extra}]" '
                f'(or, from a package index: pip install "aspectra[{extra}]")'
            )


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the closest choice, with a leading space, or nothing."""
    close = difflib.get_close_matches(word, list(choices), n=1)
    return f" Did you mean '{close[0]}'?" if close else ""


def describe_failure(error: Exception) -> str:
    """Why one text could not be analysed, for the `error` of its result."""
    return str(error) if isinstance(error, AspectraError) else f"The analysis failed: {error!r}"


def check_confidence(least: float) -> None:
    if not (isinstance(least, Real) and 0 <= float(least) <= 1):
        raise InputError(f"The least confidence is from 0 to 1, not {least!r}.")
