"""Token F1, BLEU-1 and exact match, as the mem0 and Memobase LoCoMo harnesses compute them."""

import math
import re
from collections import Counter

# Where NLTK's word tokenizer splits, without its dependency or its downloaded data.
_OWN_TOKEN = re.compile(r"""(?:n't|'(?:s|re|ve|ll|d|m))\b|[][(){}<>"“”‘’?!;@#$%&*]|[,:](?!\d)|\.(?!\S)""")  # noqa: RUF001


def token_f1(gold: str, answer: str) -> float:
    """F1 over sets of words. Unlike SQuAD's, it keeps articles and counts a repeated word once."""
    wanted, given = _word_set(gold), _word_set(answer)
    shared = len(wanted & given)
    return 2 * shared / (len(wanted) + len(given)) if shared else 0.0


def bleu1(gold: str, answer: str) -> float:
    """Clipped unigram precision times the brevity penalty. Punctuation marks are tokens."""
    wanted, given = _token_counts(gold), _token_counts(answer)
    shared = (wanted & given).total()
    if not shared:
        return 0.0
    return shared / given.total() * min(1.0, math.exp(1 - wanted.total() / given.total()))


def exact_match(gold: str, answer: str) -> bool:
    return gold.strip().lower() == answer.strip().lower()


def _word_set(text: str) -> set[str]:
    return set(re.sub(r"[.,!?]", " ", text.lower()).split())


def _token_counts(text: str) -> Counter[str]:
    return Counter(_OWN_TOKEN.sub(r" \g<0> ", text.lower()).split())
