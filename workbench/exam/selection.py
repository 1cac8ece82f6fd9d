"""Which questions are asked."""

import random
from collections.abc import Sequence
from itertools import chain, islice, zip_longest

from workbench.datasets.dataset import Question


def spread(questions: Sequence[Question], limit: int | None, seed: int) -> list[Question]:
    """At most `limit` questions, drawn from each category in turn and kept in their order.

    With one seed, a higher limit only adds questions, so small runs pair with large ones.
    """
    shuffled = sorted(questions, key=lambda question: random.Random(f"{seed}/{question.id}").random())
    categories: dict[str, list[Question]] = {}
    for question in shuffled:
        categories.setdefault(question.category, []).append(question)
    drawn = filter(None, chain.from_iterable(zip_longest(*categories.values())))
    chosen = {question.id for question in islice(drawn, limit)}
    return [question for question in questions if question.id in chosen]
