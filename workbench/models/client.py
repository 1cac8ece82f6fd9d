"""The client for model calls: it validates, retries, records and replays, so a failure is never a result."""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache, partial
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from strategies.prompting import Prompt
from strategies.protocols import Shape
from workbench import activity
from workbench.models.caches import ReplyCache
from workbench.models.chat import CallFailed, ChatModel, Failure, Reply, Request, Unreachable
from workbench.models.limiter import CallLimiter
from workbench.models.options import ChatOptions
from workbench.models.structured import parse_reply

log = logging.getLogger(__name__)
T = TypeVar("T")

BAD_REPLIES = frozenset({Failure.CUT_OFF, Failure.EMPTY, Failure.INVALID})
_RETRY_TEMPERATURE = 0.4
_LONGEST_WAIT = 300


@dataclass(frozen=True, slots=True)
class Call:
    """One attempt, as it is recorded."""

    step: str
    role: str
    model: str
    key: str  # the same for every attempt at one request
    request: Request
    reply: Reply | None
    seconds: float = 0
    failure: Failure | None = None
    error: str | None = None
    cached: bool = False


class CallLog(Protocol):
    def record(self, call: Call) -> None: ...

    def attempts(self, key: str) -> list[tuple[Failure | None, str]]:
        """How each earlier attempt ended, with its reply."""


class Calls(list[Call]):
    """The log of calls that belong to no journal, and so are never replayed."""

    def record(self, call: Call) -> None:
        self.append(call)

    def attempts(self, key: str) -> list[tuple[Failure | None, str]]:
        return []


@dataclass(frozen=True)
class ModelClient:
    """A model in one role, in one step of a run."""

    model: ChatModel
    spec: str
    options: ChatOptions
    calls: CallLog
    seed: int
    step: str
    role: str
    limiter: CallLimiter = field(default_factory=CallLimiter)
    cache: ReplyCache = field(default_factory=lambda: ReplyCache(None))
    model_digest: str = ""
    least_temperature: float = 0
    priority: int = 0

    def text(self, prompt: Prompt, max_tokens: int, temperature: float = 0) -> str:
        return self.parsed(prompt, str.strip, max_tokens, temperature)

    def parsed(self, prompt: Prompt, parse: Callable[[str], T], max_tokens: int, temperature: float = 0) -> T:
        """Free text, which `parse` reads or refuses with CallFailed."""
        return self._ask(Request(prompt.system, prompt.user, max_tokens, temperature), parse)

    def structured(
        self, prompt: Prompt, shape: type[Shape], max_tokens: int, temperature: float = 0
    ) -> Shape:
        request = Request(prompt.system, prompt.user, max_tokens, temperature, schema=_schema(shape))
        return self._ask(request, lambda text: parse_reply(text, shape))

    def _ask(self, request: Request, parse: Callable[[str], T]) -> T:
        seed = int(digest(self.seed, self.step, self.role)[:7], 16)
        request = replace(request, seed=seed, temperature=max(request.temperature, self.least_temperature))
        key = digest(self.step, self.role, self.spec, asdict(request))
        earlier = self.calls.attempts(key)
        for failure, text in earlier:
            if failure is None:
                return parse(text)
        if cached := self.cache.get(self._cache_key(request)):
            sent, reply = replace(request, **cached["varied"]), Reply(**cached["reply"])
            with suppress(CallFailed):  # what an older release accepted may not be valid now
                result = parse(reply.text)
                self.calls.record(Call(self.step, self.role, self.spec, key, sent, reply, cached=True))
                return result
        failures = [failure for failure, _ in earlier if failure]
        return self._persist(lambda: self._attempt(key, request, parse, failures))

    def _persist(self, attempt: Callable[[], T]) -> T:
        while True:
            began = time.monotonic()
            retrying = Retrying(
                retry=retry_if_exception(_is_worth_retrying),
                stop=stop_after_attempt(self.options.attempts),
                wait=self._wait,
                sleep=self.limiter.pause,
                before_sleep=self._announce,
                reraise=True,
            )
            try:
                return retrying(attempt)
            except Unreachable as failed:
                if not self.limiter.wait_for_server(self.model, failed, began, self.options):
                    raise

    def _attempt(self, key: str, original: Request, parse: Callable[[str], T], failures: list[Failure]) -> T:
        varied = _variation(original, failures)
        request, reply = replace(original, **varied), None
        call = partial(Call, self.step, self.role, self.spec, key, request)
        # The slot is held until the reply is stored, so that a kill loses at most one call a slot.
        with self.limiter.slot(self.priority):
            started = time.perf_counter()
            try:
                reply = _storable(self.limiter.complete(self.model, request, failures.count(Failure.CUT_OFF)))
                result = parse(reply.text)
            except CallFailed as failed:
                reply = reply or (failed.reply and _storable(failed.reply))
                seconds = time.perf_counter() - started
                self.calls.record(call(reply, seconds, failed.failure, storable_text(str(failed))))
                log.info("%s, %s: %s: %s", self.step, self.role, failed.failure, failed)
                failures.append(failed.failure)
                if reply:
                    self.limiter.replied(self.spec, self.model)
                raise
            self.calls.record(call(reply, time.perf_counter() - started))
        self.cache.put(self._cache_key(original), {"varied": varied, "reply": asdict(reply)})
        self.limiter.replied(self.spec, self.model)
        return result

    def _cache_key(self, request: Request) -> str:
        """The seed stands for the step, and so for the grading pass."""
        return digest(self.spec, self.model_digest, self.options.shaping(), asdict(request))

    def _announce(self, state: RetryCallState) -> None:
        failed = state.outcome and state.outcome.exception()
        attempt = f"{state.attempt_number + 1} of {self.options.attempts}"
        activity.begin(f"The {self.role}'s call failed: {str(failed).rstrip('.')}. Attempt {attempt}")

    def _wait(self, state: RetryCallState) -> float:
        failed = state.outcome.exception() if state.outcome else None
        if not isinstance(failed, CallFailed) or failed.failure is not Failure.UNAVAILABLE:
            return 0
        backoff = self.options.retry_seconds * 2.0 ** min(state.attempt_number - 1, 10)
        return min(_LONGEST_WAIT, max(backoff, failed.retry_after or 0))


@lru_cache
def _schema(shape: type[BaseModel]) -> dict[str, Any]:
    return shape.model_json_schema()


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, CallFailed) and error.failure in {*BAD_REPLIES, Failure.UNAVAILABLE}


def _variation(request: Request, failures: list[Failure]) -> dict[str, Any]:
    """Greedy decoding would repeat a bad reply, so the next attempt samples. An outage changes nothing."""
    bad = sum(failure in BAD_REPLIES for failure in failures)
    if not bad:
        return {}
    return {
        "seed": request.seed + bad,
        "temperature": max(request.temperature, _RETRY_TEMPERATURE),
        "max_tokens": request.max_tokens * (2 if Failure.CUT_OFF in failures else 1),
    }


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _storable(reply: Reply) -> Reply:
    return replace(reply, text=storable_text(reply.text), thinking=storable_text(reply.thinking))


def storable_text(text: str) -> str:
    """Without the NULs and half surrogates that models now and then emit and databases refuse."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
