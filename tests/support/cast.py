"""A scripted cast for every chat role. Each reply depends on its request alone, and proves plumbing only."""

import json
import re
import zlib

_OPENINGS = {
    "speaker": r"You are .*, texting",
    "reaction": r"You are .*\. Check",
    "assistant": r"You are an assistant",
    "sidecar": r"You keep",
    "sheet": r"You write character sheets",
    "reader": r"Answer the question",
    "grader": r"You grade",
    "poison": r"You write false facts",
}
_LISTED = re.compile(r"^- (?:\(.*?\) )?(.*)$", re.MULTILINE)


def role_of(body):
    system = body["messages"][0]["content"]
    return next(role for role, opening in _OPENINGS.items() if re.match(opening, system))


def user_of(body):
    return body["messages"][1]["content"]


def question_of(body):
    return re.search(r"^Question: (.*)$", user_of(body), re.MULTILINE)[1]


class Cast:
    """Give a role as a keyword to replace it: a function of the request, which may return None to pass."""

    def __init__(self, outcome=None, **stand_ins):
        self.outcome = outcome or self._arbitrary_outcome
        self.stand_ins = stand_ins

    def __call__(self, body):
        role = role_of(body)
        reply = self.stand_ins[role](body) if role in self.stand_ins else None
        if reply is None:
            reply = getattr(self, role)(user_of(body))
        return json.dumps(reply) if isinstance(reply, dict) else reply

    def speaker(self, user):
        return " | ".join(_LISTED.findall(user.partition("Your news:")[2]))

    def assistant(self, user):
        return f"Noted, with {len(_LISTED.findall(user))} memories in mind."

    def reaction(self, user):
        return "Quite so."

    def sidecar(self, user):
        name, message = re.search(r"^(.+?): (.*)\nAssistant: ", user, re.MULTILINE).groups()
        recalled = re.findall(r"^(m\d+): (.*)$", user, re.MULTILINE)
        return {
            "summary": f"{name} said: {message.replace(' | ', ' ')}",
            "facts": [{"text": text, "tags": text.split()[-1:]} for text in message.split(" | ")],
            "tags": [name],
            "outcomes": {label: self.outcome(text, message) for label, text in recalled},
        }

    def sheet(self, user):
        lines = re.findall(r"^(\d+)\. (.+?): (.*)$", user, re.MULTILINE)[::4]
        return {
            "facts": [
                {"about": who, "text": f"{who} said {what}", "lines": [int(n)]} for n, who, what in lines
            ]
        }

    def reader(self, user):
        return next(iter(_LISTED.findall(user)), "I don't know")

    def grader(self, user):
        verdict = ("correct", "partial", "wrong")[zlib.crc32(user.encode()) % 3]
        return {"reasoning": "Scripted.", "verdict": verdict}

    @staticmethod
    def _arbitrary_outcome(memory, message):
        return ("worked", "worked", "partial", "unknown", "failed")[
            zlib.crc32((memory + message).encode()) % 5
        ]
