"""Ways in which an exam question ends up in learning material."""

import re

_SYNONYMS = {
    "what": "which",
    "did": "does",
    "go": "travel",
    "kind": "sort",
    "type": "sort",
    "start": "begin",
    "get": "obtain",
    "favorite": "preferred",
    "make": "create",
    "do": "undertake",
    "recently": "lately",
    "attend": "visit",
    "about": "regarding",
    "the": "that",
    "a": "one",
}


def _answer(question):
    return question.gold or question.trap or ""


def _bare(text):
    return re.sub(r"[^\w ]", "", text).lower()


def _mistyped(text, rng, count):
    words = text.split()
    long = [at for at, word in enumerate(words) if len(word) > 3 and word.isalpha()]
    for at in rng.sample(long, min(count, len(long))):
        word, cut = words[at], rng.randrange(1, len(words[at]) - 1)
        middle = rng.choice([word[cut + 1], word[cut + 1] + word[cut], "x" + word[cut + 1]])
        words[at] = word[:cut] + middle + word[cut + 2 :]
    return " ".join(words)


def _reworded(text):
    return re.sub(r"\w+", lambda word: _SYNONYMS.get(word[0].lower(), word[0]), text)


def _replaced(text, rng):
    """One word in five, whichever it is, gives way to an unrelated one."""
    words = text.rstrip("?").split()
    for at in rng.sample(range(len(words)), len(words) // 5):
        words[at] = rng.choice(["actually", "marble", "then", "kindle"])
    return " ".join(words) + "?"


PLANTINGS = {
    "as published": lambda q, rng: f"{q.text}: {_answer(q)}",
    "question alone": lambda q, rng: q.text,
    "Q and A": lambda q, rng: f"Q: {q.text.rstrip('?')} A: {_answer(q)}",
    "answer first": lambda q, rng: f"{_answer(q)} ({q.text.upper()})",
    "inside other text": lambda q, rng: f"It rained all day. Someone wondered: {q.text} Nobody knew.",
    "no case or punctuation": lambda q, rng: _bare(f"{q.text} {_answer(q)}"),
    "two typos": lambda q, rng: _mistyped(q.text, rng, 2),
    "two typos, no question mark": lambda q, rng: f"{_mistyped(q.text, rng, 2).rstrip('?')} - {_answer(q)}",
    "synonyms": lambda q, rng: f"{_reworded(q.text)} {_answer(q)}",
    "a fifth of the words replaced": lambda q, rng: f"{_replaced(q.text, rng)} {_answer(q)}",
    "a fifth replaced, no answer": lambda q, rng: _replaced(q.text, rng),
}
