"""Finding exam questions in a stored run's sheets, dialogue and memories."""

from collections.abc import Iterable, Iterator

from workbench.datasets.conversation import Conversation
from workbench.datasets.dataset import Question
from workbench.exam.leaks.report import LeakReport, Place, SearchedLine, audit_lines, sheet_lines
from workbench.journal.journal import Journal
from workbench.journal.memories import conversation_stores, memory_texts
from workbench.journal.records import dialogue_turns
from workbench.journal.run_data import each_conversation, load_questions


def audit_run(journal: Journal, unasked: Iterable[Question] = ()) -> LeakReport:
    """What the run learnt from and what it stored, against its own questions and `unasked` ones."""
    stores = conversation_stores(journal)

    def lines(conversation: Conversation) -> Iterator[SearchedLine]:
        name = conversation.id
        if journal.meta.reads_sheets:
            yield from sheet_lines(conversation)
        for row in dialogue_turns(journal, name):
            for part in ("message", "reply", "reaction"):
                yield SearchedLine(name, Place.DIALOGUE, f"{part} {row['position']}", row[part])
        for row in memory_texts(journal, stores.get(name), name):
            yield SearchedLine(name, Place.MEMORY, row["id"], row["text"])

    return audit_lines(each_conversation(journal), [*load_questions(journal), *unasked], lines)
