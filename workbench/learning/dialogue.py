"""The `dialogue` feed: a character tells its facts, the assistant replies from memory, the character reacts,
and a sidecar rates what was recalled and writes what to keep. Four model calls a turn."""

from collections.abc import Sequence
from dataclasses import replace

from lifecycle.memory import Lane, Note
from strategies.base import Query
from strategies.lines import spoken_date
from strategies.prompting import section
from workbench.datasets.conversation import Fact
from workbench.learning.checks import SENTENCE_END
from workbench.learning.facts import FactsFeed, latest
from workbench.learning.feed import Exchange, Experience, TurnContext
from workbench.learning.notes import write_notes
from workbench.learning.sidecar import review
from workbench.learning.speaker import Speaker
from workbench.prompts.memories import list_memories, on_date


class DialogueFeed(FactsFeed):
    roles = ("speaker", "assistant", "sidecar")
    prompts = ("speaker", "assistant", "reaction", "sidecar")
    version = 4

    def experience(self, position: int, context: TurnContext) -> Experience:
        facts = self.turns[position]
        return self._converse(facts, self._sheet(facts[0].about, position + 1), context)

    def hear(self, fact: Fact, context: TurnContext) -> Experience:
        """For this one turn the speaker believes it, in place of what the same source turns said."""
        rest = [
            own for own in self._sheet(fact.about, len(self)) if set(own.sources).isdisjoint(fact.sources)
        ]
        return self._converse([fact], [*rest, fact], context)

    def as_note(self, fact: Fact, lane: Lane) -> Note:
        note = super().as_note(fact, lane)
        if lane is not Lane.SUMMARY:
            return note
        said = f"On {spoken_date(fact.time)}, {fact.about} said" if fact.time else f"{fact.about} said"
        is_a_summary_already = len(SENTENCE_END.split(fact.text)) > 1
        return replace(
            note, lane=lane, text=fact.text if is_a_summary_already else f"{said} that {fact.text}"
        )

    def _converse(self, facts: Sequence[Fact], sheet: Sequence[Fact], context: TurnContext) -> Experience:
        settings, name, now = self.dialogue, facts[0].about, latest(facts)
        speaker = Speaker(name, now, context.chat("speaker"), context.templates, settings)
        own_history = [exchange for exchange in context.history if exchange.speaker == name]
        news = speaker.tell(facts, last_exchanges(own_history, settings.speaker_history))
        message = f"It's {name}. {' '.join(each.text for each in news)}"

        recalled = context.recall(Query(message, name, now)).shown
        prompt = context.templates.render(
            "assistant",
            name=name,
            on_date=on_date(now),
            history=section("Earlier", last_exchanges(context.history, settings.assistant_history)),
            memories=section("Your memories", list_memories(recalled, now, metadata=False)),
            message=message,
        )
        reply = context.chat("assistant").text(prompt, settings.message_tokens, settings.temperature)
        reaction = speaker.react(reply, sheet, facts)

        exchange, said = (
            Exchange(name, message, reply, reaction.text),
            [*news, *(each for each in reaction.corrected if each.fact not in facts)],
        )
        verdict = review(context, exchange, said, reaction.confirmed, recalled, settings)
        notes, dropped = write_notes(verdict, name, said, recalled, self.conversation.id)
        return Experience(now, notes, verdict.outcomes, exchange, [fact.text for fact in facts], dropped)

    def _sheet(self, name: str, turns: int) -> list[Fact]:
        """The person's facts in the first `turns` turns. A reaction knows nothing that is yet to come."""
        return [fact for turn in self.turns[:turns] for fact in turn if fact.about == name]


def last_exchanges(history: Sequence[Exchange], count: int) -> str:
    recent = history[-count:] if count else []
    said = (((e.speaker, e.message), ("Assistant", e.reply), (e.speaker, e.reaction)) for e in recent)
    return "\n".join(f"{who}: {text}" for exchange in said for who, text in exchange if text)
