"""Keep what the prepare stage made, as MessagePack: plain data, with nothing to execute."""

from pathlib import Path
from typing import Any, TypeVar, get_origin

import msgspec
import numpy as np
from pydantic import BaseModel

from aspectra.system.atomic import replacing

_T = TypeVar("_T")


def save(path: Path, value: object) -> None:
    with replacing(path) as partial:
        partial.write_bytes(msgspec.msgpack.encode(value, enc_hook=_encode))


def load(path: Path, kind: type[_T]) -> _T | None:
    """None if the file is missing, damaged or of another shape."""
    try:
        return msgspec.msgpack.decode(path.read_bytes(), type=kind, dec_hook=_decode)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _encode(value: object) -> object:
    if isinstance(value, range):
        return value.start, value.stop
    if isinstance(value, np.ndarray):
        return value.dtype.str, value.shape, value.tobytes()
    if isinstance(value, BaseModel):
        return value.model_dump_json()
    raise NotImplementedError(type(value))


def _decode(kind: Any, stored: Any) -> object:
    if kind is range:
        return range(*stored)
    if (get_origin(kind) or kind) is np.ndarray:
        dtype, shape, content = stored
        return np.frombuffer(content, dtype).reshape(shape).copy()
    return kind.model_validate_json(stored)
