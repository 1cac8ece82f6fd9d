"""The check that a model grader must pass before it leads, if the user didn't choose it."""

import logging

from workbench.audit.cards import CHECK, Card, latest_card, save_card
from workbench.audit.controls import make_controls
from workbench.audit.grader import Audit
from workbench.audit.marking import Marker
from workbench.datasets.load import SAMPLE, load_dataset
from workbench.engine.run import Run

log = logging.getLogger(__name__)

_CONTROLS_A_KIND = 4
_LEAST_TRUE_ACCEPT, _MOST_FALSE_ACCEPT = 0.8, 0.1


def check_grader(run: Run, grader: str) -> None:
    """Record how it did. A control that it gives no verdict on counts against it."""
    card = _card(run, Marker(grader, run.settings, run.chats, run.templates))
    right, wrong = card.true_accept, card.false_accept
    counts = {
        "right": right.n + right.ungraded,
        "right_accepted": right.accepted,
        "wrong": wrong.n + wrong.ungraded,
        "wrong_accepted": wrong.accepted,
        "ungraded": right.ungraded + wrong.ungraded,
    }
    passed = (
        right.accepted >= _LEAST_TRUE_ACCEPT * counts["right"]
        and wrong.accepted + wrong.ungraded <= _MOST_FALSE_ACCEPT * counts["wrong"]
    )
    run.journal.set(grader_check={"grader": grader, "passed": passed, **counts})


def _card(run: Run, marker: Marker) -> Card:
    """The workspace's, if this prompt and these weights have been checked before."""
    workspace = run.folder.workspace
    audit = Audit(make_controls(load_dataset(SAMPLE, workspace.data), 0, _CONTROLS_A_KIND), CHECK)
    if card := latest_card(workspace, marker.name, marker.version(audit.rows), marker.digest, CHECK):
        return card
    log.info("Checking the grader %s on %d controls.", marker.name, len(audit.rows))
    card, marks = audit.sit(marker, lambda: None)
    if all(mark.verdict for mark in marks):  # an outage must not count against it in later runs
        save_card(workspace, card)
    return card
