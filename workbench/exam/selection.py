"""Which conversations are learnt, and which questions are asked.

With one seed, a higher limit only adds to them, so small runs pair with large ones.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from strategies.ranking import in_turn
from workbench.datasets.dataset import Question


def spread(questions: Sequence[Question], limit: int | None, seed: int) -> list[Question]:
    """At most `limit` questions, drawn from each category in turn and kept in their order."""
    chosen = _drawn({question.id: question.category for question in questions}, limit, seed)
    return [question for question in questions if question.id in chosen]


def some_conversations(
    names: Sequence[str], exam: Iterable[Question], limit: int | None, seed: int
) -> set[str]:
    """Likewise. A conversation has a category only if all its questions share it, as in LongMemEval."""
    asked: defaultdict[str, set[str]] = defaultdict(set)
    for question in exam:
        asked[question.conversation].add(question.category)
    return _drawn({name: min(asked[name]) if len(asked[name]) == 1 else "" for name in names}, limit, seed)


def _drawn(categories: Mapping[str, str], limit: int | None, seed: int) -> set[str]:
    """`categories` are by id."""
    groups: defaultdict[str, list[str]] = defaultdict(list)
    for key in sorted(categories, key=lambda key: random.Random(f"{seed}/{key}").random()):
        groups[categories[key]].append(key)
    return set(in_turn(groups.values())[:limit])
