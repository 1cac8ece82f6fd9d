"""A made-up GroupMemBench domain of any size, in the published layout and with its quirks."""

import json
import random
from datetime import datetime, timedelta
from itertools import accumulate, product
from pathlib import Path

REFUSAL = "The conversation holds no answer to this."
LABEL = "GENERATOR_LABEL"  # in every value that a learner must not see
QUESTIONS = {  # as many as Finance has
    "multi_hop": 48,
    "knowledge_update": 32,
    "temporal": 45,
    "user_implicit": 15,
    "term_ambiguity": 45,
    "abstention": 29,
}

_CHANNELS = ("Treasury", "Payroll Migration", "Audit", "Onboarding", "Risk Review", "Data Platform")
_ROLES = ("Product Owner", "Engineer", "Analyst", "Counsel")
_PHASES = ("Plan", "Build", "Test", "Cutover")
_TOPICS = ("Schedule", "Ownership", "Evidence")
_ORNAMENTS = ("R&amp;D agrees.", "\n- **Next:** review", "“Fine” 🎉", "@User_1 see https://docs.invalid/a")
_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprst", "aeiou")]
_WORDS = ["".join(word) for word in product(_SYLLABLES, _SYLLABLES, ("", "n", "ler", "sk"))]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(_WORDS) + 1)))


def write_domain(folder, name="Finance", messages=30_000, seed=0) -> Path:
    """Add a domain to `folder`, and return the path to run. 30,000 messages are 48 MB, with 214 questions."""
    rng = random.Random(f"{name} {seed}")
    channels = {channel: [] for channel in _CHANNELS}
    time = datetime(2025, 7, 1, 9)
    for number in range(1, messages + 1):
        time += timedelta(seconds=rng.randrange(1, 120))
        channel = channels[rng.choice(_CHANNELS)]
        channel.append(_message(number, time, channel[-5:], _PHASES[4 * (number - 1) // messages], rng))
    everything = [message for channel in channels.values() for message in channel]
    counts = {kind: max(1, min(count, count * messages // 1000)) for kind, count in QUESTIONS.items()}
    hosts = iter(rng.sample(everything, sum(counts.values())))
    for kind, count in counts.items():
        rows = [_question(kind, number, next(hosts)) for number in range(1, count + 1)]
        lines = "".join(f"{json.dumps(row)}\n" for row in rows)
        _write(Path(folder, "questions", name, f"{kind}.jsonl"), lines)
    for channel in channels.values():
        rng.shuffle(channel)  # as published, they are not in time order
    file = Path(folder, "data", "final", name, f"synthetic_domain_channels_rolevariants_{name}.json")
    _write(file, json.dumps(channels, indent=2, ensure_ascii=False))
    return Path(folder)


def _message(number, time, recent, phase, rng):
    user = rng.randrange(1, 13)
    words = rng.choices(_WORDS, cum_weights=_ZIPF, k=rng.randrange(40, 250))
    return {
        "msg_node": f"Msg_{number}",
        "content": f"{' '.join(words).capitalize()}. {rng.choice(_ORNAMENTS)} ",
        "author": f"User_{user}",
        "role": _ROLES[user % len(_ROLES)],
        "timestamp": time.isoformat(),
        "reply_to": rng.choice(recent)["msg_node"] if recent and rng.random() < 0.6 else None,
        "phase_name": phase,
        "topic": rng.choice(_TOPICS),
        "is_noise": rng.random() < 0.1,
        "is_decision_point": rng.random() < 0.66,
        "tone": f"{LABEL} tone",
        "decision_type": "changed",
        "decision_label": {"decision_category": f"{LABEL} category", "linked_to_msg": None},
        "decision_change_metadata": {
            key: f"{LABEL} {key}" for key in ("original_decision", "changed_to", "change_reason")
        },
    }


def _question(kind, number, host):
    """A question about a project of its own, whose answer is planted in `host`."""
    project = f"{kind.replace('_', '')}{number}"
    answer = REFUSAL if kind == "abstention" else f"2025-08-{number % 28 + 1:02}"
    if kind != "abstention":
        host["content"] += f"The deadline of project {project} is {answer}."
    question = f"What is the deadline of project {project}?"
    return {
        "id": f"{kind}_{number}",
        "question": question,
        "answer": answer,
        "asking_user_id": host["author"],
    }


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
