"""Writers for tests: actions by hand, and a scripted teacher that knows the generator's answers."""

import json
import re

from tests.support.cast import Cast, user_of
from workbench.training.generation.conversations import Size, generate
from workbench.training.trajectories import Setup, Split, Trajectories, as_reply

CORE = "per_speaker_core"
NOOP = {"action": "NOOP"}


def add(owner, content, **other):
    fields = {"owner": owner, "source": owner, "layer": CORE, "utype": "fact", "content": content}
    return {"action": "ADD", **fields, **other}


def update(entry, content, **other):
    return {"action": "UPDATE", "entry_id": entry, "content": content, **other}


def reply(*actions):
    return json.dumps({"actions": actions})


def generated(count, split=Split.TRAINING, **size):
    trajectories = [each.trajectory for each in generate(split, count, Size(**size), 0)]
    setup = Setup(embedder="hash")
    return Trajectories(
        format=1, split=split, labels="by construction", setup=setup, trajectories=trajectories
    )


def right_reply(trajectories, user):
    """The reference reply to the segment that a writer's prompt shows."""
    shown = re.search(r"^New messages.*:\n((?:.+\n)+)", user, re.MULTILINE)[1].splitlines()
    segments = (segment for each in trajectories for segment in each.segments)
    return next(as_reply(each.actions) for each in segments if [note.text for note in each.messages] == shown)


class Writers(Cast):
    """`write` answers a writer's request. The selector asks for everyone, and the reader reads entries."""

    def __init__(self, write):
        super().__init__()
        self.write, self.briefs = write, []

    def __call__(self, body):
        system, user = body["messages"][0]["content"], user_of(body)
        if system.startswith("You maintain"):
            self.briefs.append(body)
            return self.write(body)
        if system.startswith("You plan"):
            issue = re.search(r"^Question: (.*)$", user, re.MULTILINE)[1]
            return json.dumps({"issue": issue, "rows": ["ALL", "GROUP"], "tense": "head"})
        return super().__call__(body)

    def reader(self, user):
        entries = re.findall(r"About .*?: (.*)", user)
        return " ".join(entries) or "I don't know"
