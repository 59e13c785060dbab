"""A zip archive that holds one table."""

import zipfile
from pathlib import Path, PurePosixPath

from aspectra.errors import InputError

ZIP = b"PK\x03\x04"
_TABLES = ".csv .tsv .tab .xlsx .xls .ods .json .jsonl .ndjson .xml .parquet .sav .zsav".split()
# Workbooks and other office documents are zip archives too.
_DOCUMENT_PARTS = ("[Content_Types].xml", "content.xml", "xl/")
_LISTED = 10


def table_in_zip(path: Path, name: str) -> str | None:
    """The name of the archive's one table, or None for what is left to the workbook reader."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = [each for each in archive.infolist() if not each.is_dir()]
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return None
    if any(each.filename.startswith(_DOCUMENT_PARTS) for each in members):
        return None
    # A Mac adds a hidden twin of each file.
    files = [each for each in members if not PurePosixPath(each.filename).name.startswith(".")]
    tables = [each for each in files if PurePosixPath(each.filename.lower()).suffix in _TABLES]
    if len(candidates := tables or files) != 1:
        listed = ", ".join(repr(each.filename) for each in candidates[:_LISTED])
        raise InputError(
            f"{name} is a zip archive of {len(candidates):,} files ({listed or 'it is empty'}), "
            "not of one table. Unpack it, and name the file that has the reviews."
        )
    if candidates[0].flag_bits & 1:
        raise InputError(f"{name} has a password. Unpack it first.")
    return candidates[0].filename
