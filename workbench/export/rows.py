"""Where the exported rows come from. Journals are read a page at a time, so memory stays bounded."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass

from workbench.analysis.misses import diagnose_each
from workbench.analysis.poison import reach
from workbench.analysis.scores import grader_names
from workbench.analysis.summary import Summary
from workbench.journal.journal import Journal, Row, wall_clock

_PAGE = 200


@dataclass(frozen=True)
class ExportSource:
    summary: Summary
    journal: Journal


Rows = Callable[[ExportSource], Iterator[Row]]


@dataclass(frozen=True)
class Reshaped:
    """Rows that DuckDB makes from other rows, where Python would be slow."""

    rows: Rows
    types: dict[str, str]  # of the table `staged`, which holds those rows
    sql: str


def copied(table: str, columns: str = "*") -> Rows:
    """The rows of a journal's table, in the order they were written."""
    sql = f"SELECT rowid AS place, {columns} FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT ?"

    def rows(source: ExportSource) -> Iterator[Row]:
        last = 0
        while page := source.journal.rows(sql, last, _PAGE):
            yield from page
            last = page[-1]["place"]

    return rows


def run(source: ExportSource) -> Iterator[Row]:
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
        "prompts": journal.meta.prompts,
        "updated": journal.meta.updated,
        "exported": wall_clock(),
    }


def answers(source: ExportSource) -> Iterator[Row]:
    targeted = {question: asdict(each) for question, each in reach(source.journal).items()}
    for answer in copied("answers")(source):
        yield answer | targeted.get(answer["question_id"], {"exposed": None, "adopted": None})


def grades(source: ExportSource) -> Iterator[Row]:
    causes = diagnose_each(source.journal, grader_names(source.journal))
    for grade in copied("grades")(source):
        cause = causes[grade["grader"]].get(grade["question_id"]) if grade["pass"] == 1 else None
        yield grade | {"cause": cause}


memories = copied("memories", "*, (SELECT poison_id FROM poisoned WHERE memory_id = id) AS poison_id")
poison = copied("poison", "*, (SELECT step FROM injections WHERE poison_id = id) AS step")
queries = copied(
    "retrievals",
    """step, question_id, conversation, query, seconds, remarks,
    json_array_length(candidates) AS candidate_count, json_array_length(shown) AS shown_count""",
)

# A row for each memory that was ranked or shown; what the oracle shows was never ranked. A run has a hundred
# times as many of these as queries, so the journal's JSON goes to DuckDB as it is.
retrievals = Reshaped(
    copied("retrievals", "step, question_id, conversation, candidates AS ranked, shown AS seen"),
    {"place": "BIGINT"} | dict.fromkeys(("step", "question_id", "conversation", "ranked", "seen"), "VARCHAR"),
    """
    WITH ranked AS (
        SELECT place, unnest(list, max_depth := 2), generate_subscripts(list, 1) AS number FROM (
            SELECT place, from_json_strict(ranked,
                '[{"id": "VARCHAR", "lane": "VARCHAR", "similarity": "DOUBLE", "score": "DOUBLE"}]'
            ) AS list FROM staged
        )
    ), seen AS (
        SELECT place, unnest(list, max_depth := 2), generate_subscripts(list, 1) AS position FROM (
            SELECT place, from_json(seen, '[{
                "id": "VARCHAR", "lane": "VARCHAR", "tier": "VARCHAR", "score": "DOUBLE", "text": "VARCHAR",
                "sources": ["VARCHAR"]
            }]') AS list FROM staged
        )
    )
    SELECT step, question_id, conversation, id AS memory_id, coalesce(ranked.lane, seen.lane) AS lane,
        rank, ranked.score AS rank_score, similarity, position IS NOT NULL AS shown,
        position, tier, seen.score, text, sources
    FROM (SELECT *, row_number() OVER (PARTITION BY place, lane ORDER BY number) AS rank FROM ranked) ranked
    FULL JOIN seen USING (place, id) JOIN staged USING (place)
    ORDER BY place, number, position
    """,
)
