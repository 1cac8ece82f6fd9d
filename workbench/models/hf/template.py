"""From a prompt to a model's own chat format. Training shares it, so that it teaches what a run asks."""

from typing import Any

from jinja2 import TemplateError
from transformers import AutoTokenizer

from workbench.errors import WorkbenchError
from workbench.models.hub import ModelFiles
from workbench.models.runtime import encodable


class ChatFormat:
    def __init__(self, name: str, files: ModelFiles) -> None:
        self.tokenizer: Any = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
        if not self.tokenizer.chat_template:
            raise WorkbenchError(f"{name} has no chat template.", "Choose an instruction-tuned model.")

    def render(self, system: str, user: str) -> str:
        try:
            return self._render([{"role": "system", "content": system}, {"role": "user", "content": user}])
        except TemplateError:  # some templates refuse a system message
            return self._render([{"role": "user", "content": f"{system}\n\n{user}"}])

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(encodable(text), add_special_tokens=False, truncation=False))

    def decode(self, tokens: list[int]) -> str:
        text: str = self.tokenizer.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return text

    def _render(self, conversation: list[dict[str, str]]) -> str:
        text: str = self.tokenizer.apply_chat_template(
            conversation, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        return text
