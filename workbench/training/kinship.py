"""Which conversations are really the same, whatever their ids and their speakers' names."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from lifecycle.details import words
from strategies.lines import said
from workbench.training.trajectories import Trajectory

_PASSAGE = 12  # words
_SHARED = 1 / 3  # of the shorter one's passages


def copies(trajectories: Sequence[Trajectory]) -> Iterator[tuple[int, int]]:
    """The places of each two that share much of their text: a copy may be shortened, or edited."""
    holders: defaultdict[int, list[int]] = defaultdict(list)
    sizes = []
    for place, text in enumerate(map(_text, trajectories)):
        starts = range(max(1, len(text) - _PASSAGE + 1))
        passages = {hash(tuple(text[start : start + _PASSAGE])) for start in starts}
        sizes.append(len(passages))
        for earlier, count in Counter(each for passage in passages for each in holders[passage]).items():
            if count >= _SHARED * min(sizes[earlier], sizes[place]):
                yield earlier, place
        for passage in passages:
            holders[passage].append(place)


def families(trajectories: Sequence[Trajectory], seed: int) -> list[list[Trajectory]]:
    """Copies together, and the families in a random order that depends on their text alone."""
    from scipy.cluster.hierarchy import DisjointSet

    def lot(trajectory: Trajectory) -> bytes:
        return hashlib.sha256(repr((seed, _text(trajectory)[:_PASSAGE])).encode()).digest()

    sets = DisjointSet(range(len(trajectories)))
    for pair in copies(trajectories):
        sets.merge(*pair)
    found = ([trajectories[place] for place in sorted(places)] for places in sets.subsets())
    return sorted(found, key=lambda family: min(map(lot, family)))


def _text(trajectory: Trajectory) -> list[str]:
    messages = [message for segment in trajectory.segments for message in segment.messages]
    names = {word for message in messages for word in words(message.speaker or "")}
    return [word for message in messages for word in words(said(message)) if word not in names]
