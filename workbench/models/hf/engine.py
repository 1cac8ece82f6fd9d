"""A loaded language model and its decoding loop. Threads use it inside `joined()`."""

from collections.abc import Iterator

import llguidance.hf
import torch

from workbench.models.chat import CallFailed, Failure, Identity, Reply, Request
from workbench.models.hf.network import Network
from workbench.models.hf.sampler import Sampler
from workbench.models.hf.template import ChatFormat
from workbench.models.hub import ModelFiles
from workbench.models.runtime import loading

_GUESSED_TOKENS = 5


class Engine:
    def __init__(self, name: str, files: ModelFiles, bfloat16: bool) -> None:
        with loading(name, "a chat model"):
            self._format = ChatFormat(name, files)
            self._network = Network(files.folder, bfloat16)
            ends = [self._format.tokenizer.eos_token_id, *self._network.end_tokens]
            self._ends = list(dict.fromkeys(token for token in ends if token is not None))
            self._vocabulary = llguidance.hf.from_tokenizer(self._format.tokenizer, eos_token=self._ends)
        self.joined = self._network.batcher.joined
        self.trained_context = self._network.trained_context
        self.identity = Identity(
            files.digest(), {"device": self._network.device, "dtype": self._network.dtype}
        )

    def encode(self, request: Request) -> list[int]:
        return self._format.encode(self._format.render(request.system, request.user))

    def reply(self, prompt: list[int], tokens: list[int]) -> Reply:
        return Reply(self._format.decode(tokens), prompt_tokens=len(prompt), reply_tokens=len(tokens))

    def generate(self, prompt: list[int], request: Request) -> Iterator[int]:
        """The reply's tokens, until it ends by itself."""
        try:
            yield from self._decode(prompt, request)
        except torch.OutOfMemoryError:
            raise CallFailed(
                Failure.OVERFLOW, f"The GPU has no room for a prompt of {len(prompt):,} tokens."
            ) from None

    def _decode(self, prompt: list[int], request: Request) -> Iterator[int]:
        """A pass over a few tokens costs little more than one over a single token.

        So each pass also takes the tokens that the schema forces, and a guess at what follows. A guess is
        kept only as far as the sampler chooses the same tokens, so guessing never changes a reply.
        """
        sampler = Sampler(request, self._vocabulary, self._network.penalises_repeats)
        reading = self._network.begin(prompt, slot=request.system)
        text = list(prompt)
        while True:
            forced = sampler.forced()
            yield from forced
            text += forced
            if sampler.complete:
                return
            guess = _continuation(text) if self._network.can_rewind else []
            rows = reading.logits(text, guess)
            for row, guessed in zip(rows, [*guess, None], strict=True):
                token = sampler.choose(row)
                if token in self._ends:
                    return
                yield token
                text.append(token)
                if token != guessed or sampler.complete:
                    break


def _continuation(text: list[int]) -> list[int]:
    """What followed the last two tokens when they were last seen: replies often quote their prompts."""
    for position in range(len(text) - 3, -1, -1):
        if text[position] == text[-2] and text[position + 1] == text[-1]:
            return text[position + 2 : position + 2 + _GUESSED_TOKENS]
    return []
