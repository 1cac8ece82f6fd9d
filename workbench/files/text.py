"""A whole file as text, in whichever encoding its editor chose."""

import hashlib
import json
import re
from pathlib import Path
from stat import S_ISDIR, S_ISREG

from workbench.errors import WorkbenchError
from workbench.files.limits import MAX_FILE_BYTES

BOM = "\ufeff"
_LINE_BREAK = re.compile(r"\r\n?")
_ARCHIVES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")  # zip and xlsx, xls, gzip

# Nearly any bytes decode as Windows-1252, so look for what Western European text never has.
# charset-normalizer and chardet either misread short Western files or let other code pages pass for them.
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]"  # unassigned
    rb"|[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}|\xf0\x9f|\xef\xbb\xbf"  # UTF-8, damaged elsewhere
    rb"|[^\x00-\x80\x85\x91-\x97\xa0\xab\xbb]{4}"  # a word of Cyrillic, Greek or Chinese
    rb"|(?<=[a-z])(?<!Mc)(?<!Mac)[\x87-\x8a\x8e\xc0-\xd6]"  # Mac Roman
    rb"|(?<=[a-z])[\xb3\xb9\xbf]{1,3}[a-z]"  # Windows-1250
)


def read_text(path: Path) -> str:
    """The text of a Unicode or Windows-1252 file, without a byte order mark and with plain line breaks."""
    data = _read_bytes(path)
    if data.startswith(_ARCHIVES):
        raise WorkbenchError(
            f"{path} is a workbook or an archive, not text.", "Save each sheet as CSV, or unpack it."
        )
    return _LINE_BREAK.sub("\n", _decode(data, path)).lstrip(BOM)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _read_bytes(path: Path) -> bytes:
    try:
        status = path.stat()  # before opening, which waits for ever on a pipe
        if not S_ISREG(status.st_mode):
            kind = "a folder" if S_ISDIR(status.st_mode) else "a device or a pipe"
            raise WorkbenchError(f"{path} is {kind}.", "Give the path of an ordinary file.")
        if status.st_size > MAX_FILE_BYTES:
            raise WorkbenchError(
                f"{path} has {status.st_size:,} bytes, and the limit is {MAX_FILE_BYTES >> 20} MiB.",
                "Split it into smaller files.",
            )
        return path.read_bytes()
    except OSError as error:
        raise WorkbenchError(
            f"{path} can't be read: {error.strerror}.", "Check the path and its permissions."
        ) from error


def _decode(data: bytes, path: Path) -> str:
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        if encoding == "utf-8" and not _NOT_WESTERN.search(data):
            return data.decode("cp1252")
        line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
        raise WorkbenchError(f"{path}, line {line}: this is not UTF-8 text.", "Save it as UTF-8.") from error
