"""Reading other people's files and writing our own, with errors that name the file, the place and the fix."""

from workbench.files.atomic import atomic_write, save_text, scratch_folder, write_errors
from workbench.files.json_files import JsonLines, read_json, read_json_lines, read_json_or_lines
from workbench.files.text import file_sha256, read_text
from workbench.files.validation import describe_invalid, excerpt

__all__ = [
    "JsonLines",
    "atomic_write",
    "describe_invalid",
    "excerpt",
    "file_sha256",
    "read_json",
    "read_json_lines",
    "read_json_or_lines",
    "read_text",
    "save_text",
    "scratch_folder",
    "write_errors",
]
