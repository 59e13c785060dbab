"""Aspectra: what customers praise and complain about."""

from importlib import import_module
from typing import TYPE_CHECKING

from aspectra.errors import AspectraError
from aspectra.monitor import Monitor
from aspectra.opinions import Analysis, Entity, Explanation, Opinion, Polarity, Span

if TYPE_CHECKING:
    from aspectra.analysis.analyzer import Analyzer
    from aspectra.evaluation.api import evaluate
    from aspectra.graph.build.api import build_graph
    from aspectra.integrations.frames import analyze_column
    from aspectra.integrations.spark import add_opinions
    from aspectra.jobs.api import analyze_file
    from aspectra.jobs.discover import discover
    from aspectra.report.api import write_report
    from aspectra.server.api import serve
    from aspectra.training.api import adapt, train

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "Analyzer",
    "AspectraError",
    "Entity",
    "Explanation",
    "Monitor",
    "Opinion",
    "Polarity",
    "Span",
    "adapt",
    "add_opinions",
    "analyze_column",
    "analyze_file",
    "build_graph",
    "discover",
    "evaluate",
    "serve",
    "train",
    "write_report",
]

# Imported on first use, so that importing the package costs nothing.
_HOMES = {
    "Analyzer": "aspectra.analysis.analyzer",
    "adapt": "aspectra.training.api",
    "add_opinions": "aspectra.integrations.spark",
    "analyze_column": "aspectra.integrations.frames",
    "analyze_file": "aspectra.jobs.api",
    "build_graph": "aspectra.graph.build.api",
    "discover": "aspectra.jobs.discover",
    "evaluate": "aspectra.evaluation.api",
    "serve": "aspectra.server.api",
    "train": "aspectra.training.api",
    "write_report": "aspectra.report.api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'aspectra' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
