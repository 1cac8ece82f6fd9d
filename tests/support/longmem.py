"""Made-up LongMemEval instances of any size, with the quirks of the published ones."""

import json
import random
from datetime import datetime, timedelta
from pathlib import Path

TYPES = (
    "single-session-user",
    "single-session-assistant",
    "multi-session",
    "temporal-reasoning",
    "knowledge-update",
    "single-session-preference",
)
EXPLANATION = "No locker was ever mentioned."

_WORDS = ("garden", "train", "recipe", "budget", "lesson", "window", "concert", "letter", "walk", "camera")


def write_instances(path, instances=6, sessions=4, seed=0) -> Path:
    """One JSON list, written as a stream. 500 instances of 500 sessions are 2.7 GB, all of it distinct."""
    rng = random.Random(seed)
    filler = " ".join(rng.choices(_WORDS, k=20_000))
    with Path(path).open("w", encoding="utf-8") as file:
        for number in range(instances):
            file.write(",\n" if number else "[")
            file.write(json.dumps(instance(number, sessions, filler, rng)))
        file.write("]")
    return Path(path)


def instance(number, sessions, filler, rng):
    """Every sixth is an abstention. Dates are out of order, and the filler sessions share one id."""
    abstains, code = number % 6 == 5, 1000 + number
    chats = [_chat(f"{number}.{session}", filler, rng) for session in range(sessions)]
    days = rng.sample(range(sessions), sessions)
    chats[-1] = [message | {"has_answer": False} for message in chats[-1]]
    if not abstains:
        chats[-1][2] = {"role": "user", "content": f"My locker code is {code}.", "has_answer": True}
    return {
        "question_id": f"q{number:04}" + ("_abs" if abstains else ""),
        "question_type": TYPES[0 if abstains else (number + number // 6) % len(TYPES)],
        "question": "What is my locker code?",
        "answer": EXPLANATION if abstains else code,
        "question_date": _date(sessions + 7),
        "haystack_dates": [_date(day) for day in days],
        "haystack_session_ids": ["sharegpt_0"] * (sessions - 1) + [f"answer_{number}"],
        "haystack_sessions": chats,
        "answer_session_ids": [f"answer_{number}"],
    }


def _chat(name, filler, rng):
    messages = []
    for role, length in (("user", 200), ("assistant", 1850)) * 5:
        start = rng.randrange(len(filler) - length)
        messages.append({"role": role, "content": f"Chat {name} \u2014 {filler[start : start + length]}"})
    return messages


def _date(day):
    return f"{datetime(2023, 1, 2, 9, 10) + timedelta(days=day):%Y/%m/%d (%a) %H:%M}"
