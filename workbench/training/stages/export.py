"""A stage's adapter merged into the base: a folder that the `hf:` back end and Ollama both read."""

import gc
import json
import shutil
from pathlib import Path
from typing import Any

from peft import PeftModel
from transformers import AutoModelForCausalLM

from workbench.models.hf.template import ChatFormat
from workbench.training.stages.base import Base

_DESCRIPTIONS = ("*.json", "*.txt", "*.jinja", "*.model")
_GENERATION = "generation_config.json"


def export(base: Base, adapter: Path, folder: Path) -> None:
    gc.collect()  # the stage's own model, which is held in cycles
    draft = folder.with_name(f".new-{folder.name}")
    shutil.rmtree(draft, ignore_errors=True)
    model: Any = AutoModelForCausalLM.from_pretrained(
        base.files.folder, dtype="auto", trust_remote_code=False
    )
    merged: Any = PeftModel.from_pretrained(model, adapter, torch_device="cpu")
    merged.merge_and_unload().save_pretrained(draft)

    # The base's own, since Ollama doesn't know where newer releases of transformers put some keys.
    for path in (path for pattern in _DESCRIPTIONS for path in base.files.folder.glob(pattern)):
        if not path.name.endswith(".index.json"):
            shutil.copyfile(path, draft / path.name)
    stated = json.loads((draft / _GENERATION).read_bytes())
    (draft / _GENERATION).write_text(json.dumps(stated | {"repetition_penalty": 1.0}, indent=2))
    (draft / "Modelfile").write_text(modelfile(base.format), encoding="utf-8")
    for weights in draft.glob("*.safetensors"):  # safetensors leaves them readable by their owner alone
        shutil.copymode(draft / "Modelfile", weights)
    shutil.rmtree(folder, ignore_errors=True)
    draft.rename(folder)


def modelfile(chat: ChatFormat) -> str:
    """Its template is the model's own, rendered with Ollama's placeholders as the messages."""
    template, end = chat.render("{{ .System }}", "{{ .Prompt }}"), chat.tokenizer.eos_token
    if chat.tokenizer.encode("")[:1] == [chat.tokenizer.bos_token_id]:  # Ollama then adds it too
        template = template.removeprefix(chat.tokenizer.bos_token)
    lines = ["FROM .", f'TEMPLATE """{template}{{{{ .Response }}}}{end}"""', f"PARAMETER stop {end}"]
    return "\n".join([*lines, "PARAMETER temperature 0", "PARAMETER repeat_penalty 1", ""])
