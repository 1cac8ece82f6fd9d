"""The entries of a journal's `run` table, as typed attributes: `journal.meta.settings`."""

from collections.abc import Callable
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar, overload

from workbench.config.phases import Phase

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

T = TypeVar("T")
Record = TypeVar("Record", bound="DataclassInstance")


class Entry(Generic[T]):
    """One row, read on each access and written on assignment. `unset` makes the value of an absent row."""

    def __init__(self, unset: Callable[[], Any] = lambda: None) -> None:
        self._unset = unset

    def __set_name__(self, owner: type, name: str) -> None:
        self.key = name

    @overload
    def __get__(self, meta: None, owner: type) -> Self: ...
    @overload
    def __get__(self, meta: "RunMetadata", owner: type) -> T: ...
    def __get__(self, meta: "RunMetadata | None", owner: type) -> Any:
        if meta is None:
            return self
        return self._unset() if (value := meta._read(self.key)) is None else value

    def __set__(self, meta: "RunMetadata", value: T) -> None:
        meta._write(self.key, value)


class RunMetadata:
    """An attribute's name is its stored key. A new entry needs its value for older runs in format_3.py."""

    __slots__ = ("_read", "_write")

    # The run and its process
    created = Entry[str]()  # ISO 8601
    started_in = Entry[str | None]()  # the working directory, which formats 1 and 2 didn't record
    versions = Entry[dict[str, str]]()  # of Python and the libraries
    batch = Entry[list[str]]()  # the runs that the same command created, with this one
    reexam_of = Entry[str | None]()  # the run whose memories this one examines
    imported = Entry[dict[str, Any] | None]()  # the files that its answers came from, and how they matched
    pid = Entry[int | None]()  # of the last process that worked on it
    status = Entry[str]()  # as last saved: `read_status` also notices a process that died
    reason = Entry[str | None]()  # why it is waiting, stopped or incomplete
    updated = Entry[str]()  # when the status was saved
    plan = Entry[dict[Phase, int]]()  # the number of steps in each phase

    # What determines its results
    settings = Entry[dict[str, Any]]()  # RunSettings, as JSON
    templates = Entry[dict[str, str]]()  # the text of every prompt, by name
    prompts = Entry[dict[str, str]]()  # the version of each prompt, grader and plugin that it used
    code = Entry[dict[Phase, str]]()  # the version of each phase's code
    models = Entry[dict[str, Any]]()  # each model's digest and details, by its spec
    changes = Entry[list[dict[str, Any]]](list)  # to thinking, midway: what, before, after, calls

    # What it learnt
    dataset = Entry[dict[str, Any]]()  # source, format, sha256, credit, warnings
    conversations = Entry[list[str]]()  # their ids, in order
    reads_sheets = Entry[bool]()  # whether it learns from fact sheets
    model_sheets = Entry[list[str]]()  # the conversations whose sheet a model writes
    sheet_file = Entry[dict[str, str] | None]()  # source and sha256, if the sheets came from a file
    poison_file = Entry[dict[str, str] | None]()  # the same, for poison
    leaks = Entry[dict[str, int] | None]()  # exam questions found in the sheets, their lines, lines dropped
    contaminated = Entry[bool]()  # whether any such line was learnt
    inputs_cut = Entry[int]()  # texts of which the embedder or reranker read only the start

    # Its stores
    stored_by = Entry[str]()  # the strategy that wrote the memories
    structures = Entry[list[str]]()  # what that strategy built, which another needs to recall from them
    cites_sources = Entry[bool]()  # whether its memories name their source turns
    scope = Entry[str]()  # keeps its stores apart from other runs' in a hosted memory
    default_user = Entry[str | None]()  # of a live memory that began from a run of one conversation
    stored_under_real_names = Entry[bool](bool)  # as formats 1 and 2 did; conversations now have aliases

    # Its exam
    exam = Entry[dict[str, Any]]()  # the hashes of the exam and errata files, and warnings
    unfed = Entry[int]()  # questions not asked because `max_turns` kept their evidence back
    partial_score = Entry[bool]()  # whether such questions may be among those asked
    until_clear = Entry[dict[str, Any] | None]()  # the runs that it takes turns with, and how far they are
    stopped_early = Entry[bool](bool)  # whether that left questions unasked, which the journal no longer has
    grading_passes = Entry[dict[str, int]]()  # by grader, where more than one was asked for
    grader_check = Entry[dict[str, Any]]()  # how a model grader that the user didn't choose did on controls
    drawn = Entry[list[str]](list)  # the questions drawn at random for the user's verdicts, in order

    def __init__(self, read: Callable[[str], Any], write: Callable[[str, Any], None]) -> None:
        self._read, self._write = read, write

    def copy(self, source: "RunMetadata", *entries: Entry[Any]) -> None:
        for entry in entries:
            if (value := source._read(entry.key)) is not None:
                self._write(entry.key, value)

    def load(self, kind: type[Record]) -> Record:
        """A dataclass that `save` stored, such as an experiment's record."""
        return kind(*(self._read(field.name) for field in fields(kind)))

    def save(self, record: "DataclassInstance") -> None:
        """Store each field as an entry."""
        for key, value in asdict(record).items():
            self._write(key, value)
