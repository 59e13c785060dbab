"""The files that clients have sent, each in a temporary folder of its own."""

import re
import secrets
import shutil
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path

from aspectra.server.limits import Limits, Refusal


@dataclass(eq=False)
class Upload:
    """`path` ends in the client's name for the file, as far as that is safe."""

    id: str
    path: Path
    size: int = 0
    complete: bool = False
    used: float = field(default_factory=time.monotonic)


class Uploads:
    """A file that is still arriving holds only the bytes that it has sent."""

    def __init__(self, root: Path, limits: Limits) -> None:
        self.root, self._limits = root, limits
        self._files: dict[str, Upload] = {}

    async def receive(self, name: str, chunks: AsyncIterator[bytes]) -> Upload:
        name = re.sub(r"[^\w .()-]", "_", re.split(r"[/\\]", name)[-1]).strip(" .")
        key = secrets.token_urlsafe(16)
        upload = self._files[key] = Upload(key, self.root / key / (name[-60:] or "reviews"))
        try:
            upload.path.parent.mkdir()
            upload.path.touch()
            async for chunk in chunks:
                upload.size += len(chunk)
                self._make_room()
                with upload.path.open("ab") as file:  # a stalled client then holds no open file
                    file.write(chunk)
        except BaseException:
            self.remove(upload)
            raise
        upload.complete, upload.used = True, time.monotonic()
        return upload

    def find(self, key: str) -> Upload:
        if (upload := self._files.get(key)) is None:
            raise Refusal(404, "There is no such file, or it has expired. Send it again.")
        upload.used = time.monotonic()
        return upload

    def remove(self, upload: Upload) -> None:
        self._files.pop(upload.id, None)
        shutil.rmtree(upload.path.parent, ignore_errors=True)

    def sweep(self) -> None:
        for upload in list(self._files.values()):
            if upload.complete and time.monotonic() - upload.used > self._limits.kept_seconds:
                self.remove(upload)

    def _make_room(self) -> None:
        while True:
            held = list(self._files.values())
            complete = [upload for upload in held if upload.complete]
            stored = sum(upload.size for upload in held)
            if stored <= self._limits.stored_bytes and len(complete) < self._limits.kept_uploads:
                return
            if not complete:
                raise Refusal(429, "Too many files are arriving. Try again in a moment.")
            self.remove(min(complete, key=lambda upload: upload.used))
