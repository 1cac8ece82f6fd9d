"""What a finished speakermem run's writer did, read back from the journal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from lifecycle.fields import from_fields
from lifecycle.memory import Memory, Note, Tier
from strategies.settings import Retrieval
from strategies.speakermem.entries import Entry, entry_of
from strategies.speakermem.settings import SpeakerMemSettings
from workbench.config.overrides import recorded_settings
from workbench.config.phases import Phase
from workbench.config.settings import RunSettings
from workbench.errors import WorkbenchError
from workbench.journal.journal import Journal, read_journal
from workbench.journal.memories import memories_as_added, tier_counts
from workbench.journal.progress import read_progress
from workbench.journal.run_data import load_questions
from workbench.memory.encoders import retrieval_as_run
from workbench.models.encoders import HASH_EMBEDDER, load_embedder
from workbench.training.episode import Episode
from workbench.training.trajectories import Segment, Setup, Trajectory, actions_making
from workbench.workspace import RunFolder


def read_teacher(folder: RunFolder) -> tuple[Setup, list[Trajectory]]:
    with read_journal(folder.journal) as journal:
        settings = recorded_settings(journal.meta.settings)
        _check(folder.name, journal, settings)
        retrieval = Retrieval(**retrieval_as_run(journal.meta.settings, journal.meta.models))
        writing = SpeakerMemSettings.model_validate(settings.options).writing
        setup = Setup(embedder=settings.embedder, writing=writing, retrieval=retrieval)
        questions, trajectories = load_questions(journal), []
        for name in journal.meta.conversations:
            if not (segments := list(_segments(journal, name, setup))):
                continue
            heard = {turn for segment in segments for note in segment.messages for turn in note.sources}
            asked = [
                each for each in questions if each.conversation == name and heard.issuperset(each.evidence)
            ]
            teacher = settings.model_for("writer")
            trajectories.append(
                Trajectory(conversation=name, teacher=teacher, segments=segments, questions=asked)
            )
        return setup, trajectories


def _check(name: str, journal: Journal, settings: RunSettings) -> None:
    learning = read_progress(journal).get(Phase.LEARN)
    archived = tier_counts(journal)[Tier.ARCHIVED]
    for is_so, fault in (
        (settings.strategy != "speakermem", f"has the strategy {settings.strategy}"),
        (journal.meta.reexam_of, "only examines another run's memories"),
        (not journal.meta.settings["speakermem"]["structured"], "wrote no entries"),
        (settings.is_poisoned, "is poisoned, and a writer would learn from false messages"),
        (journal.meta.contaminated, "is contaminated: what it learnt from holds exam questions"),
        (settings.feed != "transcript", f"has the feed {settings.feed}, not the conversations themselves"),
        (settings.shared_store, "has one store for all conversations, which can't then be kept apart"),
        (archived, "archived some memories, so its writer's prompts can't be made again"),
    ):
        if is_so:
            raise WorkbenchError(
                f"The run {name} {fault}.",
                "Collect from a plain run, such as `workbench run DATASET -s speakermem`.",
            )
    if not learning or learning.done < learning.total:
        raise WorkbenchError(
            f"The run {name} hasn't finished learning.", f"Finish it with `workbench resume {name}`."
        )


def _segments(journal: Journal, conversation: str, setup: Setup) -> Iterator[Segment]:
    cutter, ids = Episode(setup, load_embedder(HASH_EMBEDDER)), dict[str, str]()
    for _, rows in groupby(memories_as_added(journal, conversation), lambda row: row["step"]):
        heard = _with_entries(map(from_fields, rows))
        following = (entries for _, entries in heard)
        for messages in cutter.segments(note for note, _ in heard):
            entries = [entry for _ in messages for entry in next(following)]
            yield Segment(messages=messages, actions=actions_making(_settled(entries, ids)))


def _with_entries(memories: Iterable[Memory]) -> list[tuple[Note, list[Entry]]]:
    """Each message, with the entries that were stored before the next."""
    heard: list[tuple[Note, list[Entry]]] = []
    for memory in memories:
        if entry := entry_of(memory):
            heard[-1][1].append(entry)
        else:
            heard.append((memory.note, []))
    return heard


def _settled(entries: Sequence[Entry], ids: dict[str, str]) -> Iterator[Entry]:
    """Of versions that one reply wrote, only the last, since training allows one action on an entry.

    `ids` holds the id that each entry kept so far has when those that were left out are not counted.
    """
    passing = {entry.supersedes for entry in entries}
    follows = {entry.id: entry.supersedes for entry in entries}
    for entry in (entry for entry in entries if entry.id not in passing):
        earlier = entry.supersedes
        while earlier in follows:
            earlier = follows[earlier]
        ids[entry.id] = f"e{len(ids) + 1}"
        yield replace(entry, id=ids[entry.id], supersedes=ids[earlier] if earlier else None)
