"""Where the exported rows come from. Journals are read a page at a time, so memory stays bounded."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from workbench.analysis.misses import diagnose
from workbench.analysis.summary import Summary, grader_names
from workbench.journal.journal import Journal, Row, wall_clock

_PAGE = 200
_NOT_SHOWN = dict.fromkeys(("position", "tier", "score", "text", "sources"))
_NOT_RANKED = dict.fromkeys(("rank", "rank_score", "similarity"))


@dataclass(frozen=True)
class Source:
    summary: Summary
    journal: Journal


Rows = Callable[[Source], Iterator[Row]]


def copied(table: str) -> Rows:
    """The rows of a journal's table, in the order they were written."""
    sql = f"SELECT rowid AS place, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?"

    def rows(source: Source) -> Iterator[Row]:
        last = 0
        while page := source.journal.rows(sql, last, _PAGE):
            yield from page
            last = page[-1]["place"]

    return rows


def run(source: Source) -> Iterator[Row]:
    summary, journal = source.summary, source.journal
    # Counted in this view of the journal, since a run may have moved on after its summary.
    counts = """
        SELECT count(*) FILTER (WHERE status = 'answered') AS answered,
            count(*) FILTER (WHERE status = 'error') AS errors FROM answers
    """
    yield {
        **summary.settings,
        **summary.to_json(),
        **journal.rows(counts)[0],
        "reader": summary.settings["models"]["reader"],
        "graders": grader_names(journal),
        "digests": {name: model["digest"] for name, model in summary.models.items()},
        "prompts": journal.get("prompts"),
        "reexam_of": journal.get("reexam_of"),
        "updated": journal.get("updated"),
        "exported": wall_clock(),
    }


def grades(source: Source) -> Iterator[Row]:
    causes = {grader: diagnose(source.journal, grader) for grader in grader_names(source.journal)}
    for grade in copied("grades")(source):
        cause = causes[grade["grader"]].get(grade["question_id"]) if grade["pass"] == 1 else None
        yield grade | {"cause": cause}


def retrievals(source: Source) -> Iterator[Row]:
    """A row for each memory that was ranked or shown. What the oracle shows was never ranked."""
    for recall in copied("retrievals")(source):
        place = {key: recall[key] for key in ("step", "question_id", "conversation")}
        shown = {memory["id"]: memory | {"position": n} for n, memory in enumerate(recall["shown"], 1)}
        ranks: Counter[str] = Counter()
        for candidate in recall["candidates"]:
            ranks[candidate["lane"]] += 1
            ranking = {"rank": ranks[candidate["lane"]], "rank_score": candidate["score"]}
            yield candidate | ranking | shown.pop(candidate["id"], _NOT_SHOWN) | place
        for memory in shown.values():
            yield _NOT_RANKED | memory | place
