"""The transcript, indexed so that the turns behind a statement can be found."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime
from itertools import accumulate, groupby
from math import log
from typing import NamedTuple

from lifecycle.memory import Note
from workbench.datasets.conversation import Turn
from workbench.guard.language import in_third_person, negates, sentences, spelt_out, terms

NEARBY = 2  # turns on each side that may hold what "it" or "there" stands for
TOPIC = 3000  # characters, in which the topic may have been named: a few long turns, or days of terse ones
WHOLE_SESSION = 200  # as a reach: sessions are seldom longer, and a longer one is no single occasion
MOST_EVIDENCE = 3  # turns
PREMISE_SENTENCES = 4
BORROWED_SENTENCES = 2
OWN_TURN = 1.6  # how much a search favours the turns of the person whom a statement is about
BETTER_ELSEWHERE = 0.35  # the extra share of a statement that an uncited turn must cover to be preferred


class Line(NamedTuple):
    """One sentence of a turn."""

    place: int
    number: int
    text: str
    terms: frozenset[str]


class Transcript:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self.turns = [replace(turn, text=spelt_out(turn.text)) for turn in turns]
        self.speakers = tuple(dict.fromkeys(turn.speaker for turn in turns))
        self.speaker_terms = terms(" ".join(self.speakers))
        self.terms = [terms(turn.text) for turn in self.turns]
        self._ends = list(accumulate(len(turn.text) for turn in turns))
        self._flat = [" ".join(turn.text.split()) for turn in turns]
        self._places = {turn.id: place for place, turn in enumerate(turns)}
        self._days: dict[str, tuple[date, date]] = {}  # each session's first and last
        for turn in turns:
            if turn.time:
                first, last = self._days.get(turn.session, (date.max, date.min))
                self._days[turn.session] = min(first, turn.time.date()), max(last, turn.time.date())
        self._first_days = [*sorted(first for first, _ in self._days.values()), date.max]
        self._lines: dict[int, list[Line]] = {}
        self._holders: dict[str, list[int]] = {}
        for place, held in enumerate(self.terms):
            for word in held:
                self._holders.setdefault(word, []).append(place)

    def weight(self, words: Iterable[str]) -> float:
        """Rare words weigh more."""
        return sum(log((len(self.turns) + 2) / (len(self._holders.get(w, ())) + 1)) for w in sorted(words))

    def held(self, places: Iterable[int]) -> frozenset[str]:
        return frozenset[str]().union(*(self.terms[place] for place in places))

    def said_by(self, speaker: str | None, word: str, until: int) -> bool:
        return any(at <= until and self.turns[at].speaker == speaker for at in self._holders.get(word, ()))

    def coverage(self, words: frozenset[str], places: Iterable[int]) -> float:
        """The share of `words`, by weight, that those turns hold."""
        return self.weight(words & self.held(places)) / self.weight(words) if words else 1.0

    def evidence(self, words: frozenset[str], note: Note, subject: str | None) -> tuple[int, ...]:
        """The turns that a statement rests on: those it cites, unless another of its day fits far better."""
        cited = sorted({self._places[source] for source in note.sources if source in self._places})
        used: list[int] = []
        while cited and len(used) < MOST_EVIDENCE:
            lacking = words - self.held(used)
            best = max(
                cited, key=lambda at: (self.weight(lacking & self.terms[at]), self.held_at(at, note.time))
            )
            if used and lacking.isdisjoint(self.terms[best]):
                break  # a citation that adds nothing must not vouch for the rest
            used.append(best)
        found = self.search(words, subject, note.time)
        better = self.coverage(words, found) > self.coverage(words, self.around(used)) + BETTER_ELSEWHERE
        if any(self.turns[at].speaker == subject for at in used):  # hearsay must not take the place of that
            better = better and self.turns[found[0]].speaker == subject
        return tuple(found if better or not used else sorted(used))

    def search(self, words: frozenset[str], subject: str | None, time: datetime | None = None) -> list[int]:
        """The turn that has most of `words`, if any has one."""
        scores: defaultdict[int, float] = defaultdict(float)
        for word in sorted(words):
            weight = self.weight([word])
            for place in self._holders.get(word, ()):
                scores[place] += weight * (OWN_TURN if self.turns[place].speaker == subject else 1)
        places = [place for place in scores if self.held_at(place, time)]
        return [max(places, key=scores.__getitem__)] if places else []

    def held_at(self, place: int, time: datetime | None) -> bool:
        """Whether a memory of that time can rest on the turn.

        It may be written up before the next session begins, or dated by an earlier event.
        """
        first, last = self._days.get(self.turns[place].session, (date.min, date.max))
        if not time or first <= time.date() <= last:
            return True
        if time.date() < first:
            return time.date() not in self._first_days
        return time.date() < self._first_days[bisect_right(self._first_days, last)]

    def around(self, places: Iterable[int], reach: int = NEARBY) -> list[int]:
        """Those turns and their neighbours in the same session."""
        return sorted(
            {
                near
                for place in places
                for near in range(max(0, place - reach), min(len(self.turns), place + reach + 1))
                if self.turns[near].session == self.turns[place].session
            }
        )

    def lead_up(self, places: Sequence[int]) -> range:
        """What was said just before the last of those turns, in any session."""
        last = max(places, default=0)
        return range(bisect_left(self._ends, self._ends[last] - len(self.turns[last].text) - TOPIC), last)

    def context(self, places: Sequence[int]) -> set[int]:
        """The turns from which an honest retelling of those may take words."""
        return {*self.around(places, WHOLE_SESSION), *self.lead_up(places)}

    def listener(self, place: int) -> str | None:
        """Whom "you" most likely means: the nearest other speaker, the earlier one first."""
        nearest = sorted(self.around([place]), key=lambda near: (abs(near - place), near))
        others = (self.turns[near].speaker for near in nearest)
        return next((other for other in others if other != self.turns[place].speaker), None)

    def retold(self, words: frozenset[str], places: Sequence[int]) -> str:
        """The sentences that bear on `words`, in order and in the third person.

        They come from those turns, and from the nearest others that have words which they lack. None comes
        from another session, since that may be out of date.
        """
        earlier = set(self.lead_up(places)).intersection(self.around(places, WHOLE_SESSION))
        near = [*earlier.union(self.around(places))]
        near.sort(key=lambda at: (min(abs(at - place) for place in places), at))
        said = [line for place in near for line in self.lines(place)]
        own = [line for line in said if line.place in places]
        own.sort(key=lambda line: (-self.weight(words & line.terms), -len(line.terms)))
        chosen = own[:1] + [
            line for line in own[1:PREMISE_SENTENCES] if line.terms & words or len(line.terms) > 2
        ]
        for _ in range(BORROWED_SENTENCES):
            lacking = words.difference(*(line.terms for line in chosen))
            best = max(said, key=lambda line: self.weight(lacking & line.terms), default=None)
            if best and lacking & best.terms:
                chosen.append(best)
        parts = []
        for place, lines in groupby(sorted(chosen), key=lambda line: line.place):
            speaker, text = self.turns[place].speaker, " ".join(line.text for line in lines)
            parts.append(f"{speaker}: {in_third_person(text, speaker, self.listener(place))}")
        return " ".join(parts)

    def closest_line(self, words: frozenset[str], places: Iterable[int]) -> Line | None:
        lines = (line for place in places for line in self.lines(place))
        return max(lines, key=lambda line: self.weight(words & line.terms), default=None)

    def lines(self, place: int) -> list[Line]:
        if place not in self._lines:
            said = enumerate(sentences(self.turns[place].text))
            self._lines[place] = [Line(place, number, text, terms(text)) for number, text in said]
        return self._lines[place]

    def named(self, text: str) -> list[str]:
        """The speakers that `text` names, in its order."""
        found = ((re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text), name) for name in self.speakers)
        return [name for _, name in sorted((match.start(), name) for match, name in found if match)]

    def quoted(self, text: str, speaker: str | None, time: datetime | None) -> int | None:
        """Where `speaker` said these very words at that time. With no speaker, where a long turn has them.

        Strategies cut long turns anywhere, so part of a sentence counts, unless it would pass for a whole one
        and a "not" came before it.
        """
        text = " ".join(text.split())
        for place, turn in enumerate(self.turns):
            theirs = turn.speaker == speaker if speaker else "\n" in turn.text
            if theirs and text in self._flat[place] and self.held_at(place, time):
                cuts = (line.text.partition(spelt_out(text)) for line in self.lines(place))
                before = [start for start, found, _ in cuts if found]
                denied = before and all(negates(start + "it") for start in before)
                if not denied or text[0].islower():
                    return place
        return None
