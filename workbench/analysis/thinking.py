"""Where a run's models didn't think as its settings say."""

import json
from collections.abc import Iterator

from workbench.journal.journal import Journal
from workbench.text import counted

_THOUGHT = "SELECT DISTINCT model FROM llm_calls WHERE trim(thinking, char(9, 10, 13, 32)) != ''"


def thinking_caveats(journal: Journal) -> Iterator[str]:
    for change in journal.get("changes") or ():
        before, after = json.dumps(change["before"]), json.dumps(change["after"])
        yield f"After {counted(change['calls'], 'call')}, {change['what']} changed from {before} to {after}."
    if journal.get("settings")["chat"]["think"] == "off":
        for model in journal.column(_THOUGHT):
            yield f"{model} thought although chat.think is off."
