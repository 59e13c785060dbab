"""The bounds that keep one client from taking the whole service, and how it says no."""

from dataclasses import dataclass

MAX_TEXTS = 256
MAX_CHARACTERS = 50_000
MAX_CATEGORIES = 100
MAX_ASPECTS = 100
MAX_FILES = 24
MAX_QUOTES = 1000
MAX_TEXT_COLUMNS = 50


@dataclass(frozen=True, kw_only=True)
class Limits:
    body_bytes: int = 1_000_000
    file_bytes: int = 50_000_000
    unpacked_bytes: int = 500_000_000
    file_texts: int = 200_000
    waiting_requests: int = 256
    waiting_characters: int = 2_000_000
    unfinished_files: int = 4
    kept_files: int = 32
    kept_uploads: int = 256
    stored_bytes: int = 1_000_000_000
    kept_seconds: float = 3600  # since the last use
    connections: int = 512
    header_seconds: float = 10
    # A body may pause for this long, and fall no further behind the slowest rate.
    silent_seconds: float = 30
    slowest_bytes_a_second: int = 10_000
    # What open requests are given at the end, so that the process is gone within 20 seconds.
    farewell_seconds: int = 18


class Refusal(Exception):
    """An answer other than success. `detail` never quotes a review."""

    def __init__(self, status: int, detail: str) -> None:
        super().__init__(detail)
        self.status, self.detail = status, detail
