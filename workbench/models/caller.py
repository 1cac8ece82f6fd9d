"""Asking a model so that a failure is never a result: validate, retry, record, and replay."""

import hashlib
import json
import logging
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Protocol, TypeVar

from pydantic import BaseModel
from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt

from workbench.models.chat import CallFailed, ChatModel, Failure, Reply, Request
from workbench.models.options import ChatOptions
from workbench.models.structured import parse_reply
from workbench.prompts import Prompt

log = logging.getLogger(__name__)
T = TypeVar("T")
Shape = TypeVar("Shape", bound=BaseModel)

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
    failure: Failure | None
    error: str | None
    seconds: float


class CallLog(Protocol):
    def record(self, call: Call) -> None: ...

    def attempts(self, key: str) -> list[tuple[Failure | None, str]]:
        """How each earlier attempt ended, with its reply."""


@dataclass(frozen=True)
class Caller:
    """A model in one role, in one step of a run."""

    model: ChatModel
    spec: str
    options: ChatOptions
    calls: CallLog
    seed: int
    step: str
    role: str

    def text(self, prompt: Prompt, max_tokens: int, temperature: float = 0) -> str:
        return self._ask(Request(prompt.system, prompt.user, max_tokens, temperature), str.strip)

    def structured(
        self, prompt: Prompt, shape: type[Shape], max_tokens: int, temperature: float = 0
    ) -> Shape:
        request = Request(
            prompt.system, prompt.user, max_tokens, temperature, schema=shape.model_json_schema()
        )
        return self._ask(request, lambda text: parse_reply(text, shape))

    def _ask(self, request: Request, parse: Callable[[str], T]) -> T:
        request = replace(request, seed=int(_digest(self.seed, self.step, self.role)[:7], 16))
        key = _digest(self.step, self.role, self.spec, asdict(request))
        earlier = self.calls.attempts(key)
        for failure, text in earlier:
            if failure is None:
                return parse(text)
        failures = [failure for failure, _ in earlier if failure]
        retrying = Retrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(self.options.attempts),
            wait=self._wait,
            reraise=True,
        )
        return retrying(lambda: self._attempt(key, request, parse, failures))

    def _attempt(self, key: str, original: Request, parse: Callable[[str], T], failures: list[Failure]) -> T:
        request = _varied(original, failures)
        started = time.perf_counter()

        def record(reply: Reply | None, failure: Failure | None = None, error: str | None = None) -> None:
            seconds = time.perf_counter() - started
            self.calls.record(
                Call(self.step, self.role, self.spec, key, request, reply, failure, error, seconds)
            )

        reply = None
        try:
            reply = _storable(self.model.complete(request))
            result = parse(reply.text)
        except CallFailed as failed:
            record(reply or (failed.reply and _storable(failed.reply)), failed.failure, _clean(str(failed)))
            log.info("%s, %s: %s: %s", self.step, self.role, failed.failure, failed)
            failures.append(failed.failure)
            raise
        record(reply)
        return result

    def _wait(self, state: RetryCallState) -> float:
        failed = state.outcome.exception() if state.outcome else None
        if not isinstance(failed, CallFailed) or failed.failure is not Failure.UNAVAILABLE:
            return 0
        backoff = self.options.retry_seconds * 2.0 ** min(state.attempt_number - 1, 10)
        return min(_LONGEST_WAIT, max(backoff, failed.retry_after or 0))


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, CallFailed) and error.failure in {*BAD_REPLIES, Failure.UNAVAILABLE}


def _varied(request: Request, failures: list[Failure]) -> Request:
    """Greedy decoding would repeat a bad reply, so the next attempt samples. An outage changes nothing."""
    bad = sum(failure in BAD_REPLIES for failure in failures)
    if not bad:
        return request
    return replace(
        request,
        seed=request.seed + bad,
        temperature=max(request.temperature, _RETRY_TEMPERATURE),
        max_tokens=request.max_tokens * (2 if Failure.CUT_OFF in failures else 1),
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def _storable(reply: Reply) -> Reply:
    return replace(reply, text=_clean(reply.text), thinking=_clean(reply.thinking))


def _clean(text: str) -> str:
    """Without the NULs and half surrogates that models now and then emit and databases refuse."""
    return text.replace("\0", "\ufffd").encode(errors="replace").decode()
