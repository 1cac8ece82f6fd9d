"""A loaded language model and its decoding loop. Threads use it inside `joined()`."""

from collections.abc import Iterator
from typing import Any

import llguidance.hf
import torch
from jinja2 import TemplateError
from transformers import AutoTokenizer

from workbench.errors import WorkbenchError
from workbench.models.chat import CallFailed, Failure, Identity, Reply, Request
from workbench.models.hf.network import Network
from workbench.models.hf.sampler import Sampler
from workbench.models.hub import ModelFiles
from workbench.models.rules import messages
from workbench.models.runtime import encodable, loading

_GUESSED_TOKENS = 5


class Engine:
    _tokenizer: Any

    def __init__(self, name: str, files: ModelFiles, bfloat16: bool) -> None:
        with loading(name, "a chat model"):
            self._tokenizer = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
            if not self._tokenizer.chat_template:
                raise WorkbenchError(f"{name} has no chat template.", "Choose an instruction-tuned model.")
            self._network = Network(files.folder, bfloat16)
            ends = [self._tokenizer.eos_token_id, *self._network.end_tokens]
            self._ends = list(dict.fromkeys(token for token in ends if token is not None))
            self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer, eos_token=self._ends)
        self.joined = self._network.batcher.joined
        self.trained_context = self._network.trained_context
        self.identity = Identity(
            files.digest(), {"device": self._network.device, "dtype": self._network.dtype}
        )

    def encode(self, request: Request) -> list[int]:
        try:
            text = self._render(messages(request))
        except TemplateError:  # some templates refuse a system message
            text = self._render([{"role": "user", "content": f"{request.system}\n\n{request.user}"}])
        return list(self._tokenizer.encode(encodable(text), add_special_tokens=False, truncation=False))

    def reply(self, prompt: list[int], tokens: list[int]) -> Reply:
        text = self._tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return Reply(text, prompt_tokens=len(prompt), reply_tokens=len(tokens))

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
        sampler = Sampler(request, self._vocabulary)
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

    def _render(self, conversation: list[dict[str, str]]) -> str:
        text: str = self._tokenizer.apply_chat_template(
            conversation, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return text


def _continuation(text: list[int]) -> list[int]:
    """What followed the last two tokens when they were last seen: replies often quote their prompts."""
    for position in range(len(text) - 3, -1, -1):
        if text[position] == text[-2] and text[position + 1] == text[-1]:
            return text[position + 2 : position + 2 + _GUESSED_TOKENS]
    return []
