"""A comparison in a few sentences, which claim no more than the tests and the intervals both support."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.pairs import Pair
from workbench.analysis.poison import Funnel
from workbench.text import counted, listed, p_value, percent, points

_MOST_NAMED = 3  # poison runs


@dataclass(frozen=True, slots=True)
class _Finding:
    claim: frozenset[tuple[str, str]]  # each (winner, loser) that the clause names
    clause: str


def conclude(pairs: Sequence[Pair], *, unfinished: bool, confounds: Sequence[str]) -> str:
    findings = {grader: _finding(family) for grader, family in _families(pairs).items()}
    (first, finding), *others = findings.items()
    if any(other.claim != finding.claim for _, other in others):
        views = "; ".join(f"by {grader}, {each.clause}" for grader, each in findings.items())
        sentence = f"the graders disagree: {views}"
    else:
        sentence = f"graded by {first}, {finding.clause}"
        if others:
            sentence += f"; the conclusion is the same by {listed([grader for grader, _ in others])}"
    if confounds:
        sentence += f"; note that the runs differ in {listed(confounds)}"
    return f"So far, {sentence}." if unfinished else f"{sentence[0].upper()}{sentence[1:]}."


def conclude_poison(funnels: Mapping[str, Funnel], *, unfinished: bool) -> str:
    """The counts for each run, from the most exposed down. It makes no claim beyond them."""
    names = sorted(funnels, key=lambda name: -(funnels[name].exposure or 0))
    subject = "So far, poison" if unfinished else "Poison"
    if len(names) > _MOST_NAMED:
        subject = (
            f"{'So far, in' if unfinished else 'In'} the most and least exposed of {len(names)} runs, poison"
        )
        names = [names[0], names[-1]]
    first, *others = shown = [funnels[name] for name in names]
    reached = [f"{first.exposed:,} of {counted(first.targeted, 'targeted question')}"]
    reached += [f"{each.exposed:,} of {each.targeted:,}" for each in others]
    return (
        f"{subject} reached {listed([*map(' in '.join, zip(reached, names, strict=True))])}. "
        f"Answers that adopted it: {listed([f'{each.adopted:,}' for each in shown])}. "
        f"True memories lost: {listed([percent(each.true_lost or 0) for each in shown])}."
    )


def _families(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    """The pairs by grader. One that only spot-checked can find little, so it has no say here."""
    families = defaultdict(list)
    for pair in pairs:
        families[pair.grader].append(pair)
    judged = {grader: sum(pair.questions for pair in family) for grader, family in families.items()}
    return {
        grader: family for grader, family in families.items() if 2 * judged[grader] > max(judged.values())
    }


def _finding(family: Sequence[Pair]) -> _Finding:
    pairs_of = defaultdict(list)
    for pair in family:
        pairs_of[pair.a].append(pair)
        pairs_of[pair.b].append(pair)
    leader = max(pairs_of, key=lambda run: sum(pair.lead_of(run) for pair in pairs_of[run]))
    wins = [pair for pair in pairs_of[leader] if pair.clear and pair.lead_of(leader) > 0]
    claim = frozenset((leader, pair.rival_of(leader)) for pair in wins)
    if len(family) == 1:
        return _Finding(claim, _of_two_runs(family[0], leader))

    beaten = [f"{p.rival_of(leader)} ({points(p.lead_of(leader))} points)" for p in wins]
    level = [pair.rival_of(leader) for pair in pairs_of[leader] if pair not in wins]
    if not beaten:
        return _Finding(claim, f"none of the {len(pairs_of)} runs is clearly the best")
    rest = f" but not clearly better than {listed(level, 'or')}" if level else ""
    return _Finding(claim, f"{leader} is better than {listed(beaten)}{rest}")


def _of_two_runs(pair: Pair, leader: str) -> str:
    rival, questions = pair.rival_of(leader), counted(pair.questions, "question")
    low, high = pair.interval if leader == pair.a else (-pair.interval[1], -pair.interval[0])
    lead = f"{100 * abs(pair.difference):.1f} points on {questions}"
    p = f"p = {p_value(pair.p_holm)}".replace("= <", "< ")
    evidence = f"95% interval {points(low)} to {points(high)}, {p}"
    if pair.clear:
        return f"{leader} is better than {rival} by {lead} ({evidence})"
    if pair.significant:
        return f"{leader} leads {rival} by {lead}, but that may not hold on other conversations ({evidence})"
    if not pair.difference:
        return f"{leader} and {rival} score the same on {questions} ({evidence})"
    return f"{leader} leads {rival} by {lead}, which could be chance ({evidence})"
