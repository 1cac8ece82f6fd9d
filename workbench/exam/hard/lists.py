"""Things of one sort that a person did at different times: the places visited, or the clubs joined."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from workbench.datasets.conversation import Fact
from workbench.exam.hard.events import VAGUE, Event
from workbench.exam.rules.words import terms

_TRAVELLED = r"visited|travell?ed to|went to|(?:took|went on) an? (?:\w+ ){0,2}trip to|spent \w+ \w+ in"
_SORTS = {
    r"attended (.+)": "Which events has {} attended?",
    r"(?:organi[sz]ed|hosted) (.+)": "Which events has {} organised or hosted?",
    rf"(?:{_TRAVELLED}) (?:the city of )?([A-Z].+)": "Which places has {} travelled to?",
    r"(?:bought|purchased) (.+)": "What things has {} bought?",
    r"(?:joined|signed up for) (.+)": "What has {} joined or signed up for?",
    r"(?:took|started) (.+ (?:class|course|lessons?))\b": "Which classes has {} taken?",
    r"(?:baked|cooked) (.+)": "What dishes has {} baked or cooked?",
    r"painted (.+)": "What has {} painted?",
    r"(?:built|created|designed|developed) (.+)": "What things has {} built or created?",
    r"(?:participated|took part|competed) in (.+)": "What has {} taken part in?",
    r"won (.+)": "What has {} won?",
    r"sold (.+)": "What things has {} sold?",
    r"donated (.+)": "What things has {} donated?",
    r"interviewed (.+)": "Who are the people that {} has interviewed?",
}
_AFTER_THE_THING = re.compile(
    r" (?:with|for|to|in|on|at|from|during|near|about|and|called|named|\w+ed by"
    r"|\w+ing (?:an?|the|him|her))\b.*"
)
_BEFORE_THE_THING = re.compile(rf"^(?:(?:an?|the|his|her|their|some|another|{'|'.join(sorted(VAGUE))}) )+")
_LONGEST_THING = 4  # words
_LONGEST_LIST = 5  # things: more would not fit a reader's context budget with room to spare


def read_lists(events: Sequence[Event]) -> Iterator[tuple[str, dict[str, Fact]]]:
    """Questions, each with the things that its answer must name and the lines that they come from."""
    lists: defaultdict[str, dict[str, Fact]] = defaultdict(dict)
    for event in events:
        for pattern, question in _SORTS.items():
            if found := re.match(pattern, event.deed):
                thing = _BEFORE_THE_THING.sub("", _AFTER_THE_THING.sub("", found[1]))
                things = lists[question.format(event.who)]
                if _is_nameable(thing) and not any(_may_be_one(thing, other) for other in things):
                    things[thing] = event.fact
    for question, things in lists.items():
        if len(things) <= _LONGEST_LIST and len({fact.sources or fact for fact in things.values()}) > 1:
            yield question, things


def _is_nameable(thing: str) -> bool:
    return len(thing.split()) <= _LONGEST_THING and bool(terms(thing)) and not VAGUE.issuperset(thing.split())


def _may_be_one(thing: str, other: str) -> bool:
    """As "parade" and "pride parade" may, or "big game tournament" and "regional game tournament"."""
    one, two = (terms(text).keys() - terms(" ".join(VAGUE)) for text in (thing, other))
    return one <= two or two <= one or len(one & two) > 1
