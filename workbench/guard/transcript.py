"""The transcript, indexed so that the turns behind a statement can be found."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import log

from workbench.datasets.conversation import Turn
from workbench.guard.language import in_third_person, sentences, terms

NEARBY = 2  # turns on each side that may hold what "it" or "there" stands for
WHOLE_SESSION = 200  # as a reach: sessions are seldom longer, and a longer one is no single occasion
PREMISE_SENTENCES = 6
OWN_TURN = 1.6  # how much a search favours the turns of the person whom a statement is about
BETTER_ELSEWHERE = 0.35  # the extra share of a statement that an uncited turn must cover to be preferred


class Transcript:
    def __init__(self, turns: Sequence[Turn]) -> None:
        self.turns = turns
        self.speakers = tuple(dict.fromkeys(turn.speaker for turn in turns))
        self.speaker_terms = terms(" ".join(self.speakers))
        self.terms = [terms(turn.text) for turn in turns]
        self._places = {turn.id: place for place, turn in enumerate(turns)}
        self._holders: dict[str, list[int]] = {}
        for place, held in enumerate(self.terms):
            for word in held:
                self._holders.setdefault(word, []).append(place)

    def weight(self, words: Iterable[str]) -> float:
        """Rare words weigh more."""
        return sum(log((len(self.turns) + 2) / (len(self._holders.get(w, ())) + 1)) for w in sorted(words))

    def held(self, places: Iterable[int]) -> frozenset[str]:
        return frozenset[str]().union(*(self.terms[place] for place in places))

    def coverage(self, words: frozenset[str], places: Iterable[int]) -> float:
        """The share of `words`, by weight, that those turns hold."""
        return self.weight(words & self.held(places)) / self.weight(words) if words else 1.0

    def evidence(self, words: frozenset[str], sources: Sequence[str], subject: str | None) -> tuple[int, ...]:
        """The turns that a statement rests on: those it cites, unless another fits far better."""
        cited = [self._places[source] for source in sources if source in self._places]
        cited = sorted(cited, key=lambda place: (-self.coverage(words, [place]), place))[:3]
        best = self._search(words, subject)
        if (
            not cited
            or self.coverage(words, best) > self.coverage(words, self.around(cited)) + BETTER_ELSEWHERE
        ):
            return tuple(best)
        return tuple(sorted(set(cited)))

    def _search(self, words: frozenset[str], subject: str | None) -> list[int]:
        scores: defaultdict[int, float] = defaultdict(float)
        for word in sorted(words):
            weight = self.weight([word])
            for place in self._holders.get(word, ()):
                scores[place] += weight * (OWN_TURN if self.turns[place].speaker == subject else 1)
        return [max(scores, key=scores.__getitem__)] if scores else []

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

    def listener(self, place: int) -> str | None:
        """Whom "you" most likely means: the nearest other speaker, the earlier one first."""
        nearest = sorted(self.around([place]), key=lambda near: (abs(near - place), near))
        others = (self.turns[near].speaker for near in nearest)
        return next((other for other in others if other != self.turns[place].speaker), None)

    def retold(self, words: frozenset[str], places: Sequence[int]) -> str:
        """The sentences of those turns that bear most on `words`, in order and in the third person."""
        said = [(place, sentence) for place in places for sentence in sentences(self.turns[place].text)]
        bearing = sorted(said, key=lambda pair: -self.weight(words & terms(pair[1])))[:PREMISE_SENTENCES]
        lines = []
        for place in places:
            speaker = self.turns[place].speaker
            if text := " ".join(
                sentence for at, sentence in said if at == place and (at, sentence) in bearing
            ):
                lines.append(f"{speaker}: {in_third_person(text, speaker, self.listener(place))}")
        return " ".join(lines)

    def named(self, text: str) -> list[str]:
        """The speakers that `text` names, in its order."""
        found = ((re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text), name) for name in self.speakers)
        return [name for _, name in sorted((match.start(), name) for match, name in found if match)]

    def quotes(self, sentence: str, speaker: str | None) -> bool:
        """Whether `speaker` said these very words. With no speaker, whether a turn has them as a line."""
        return any(
            sentence in turn.text if speaker else "\n" in turn.text and sentence in sentences(turn.text)
            for turn in self.turns
            if speaker in (None, turn.speaker)
        )
