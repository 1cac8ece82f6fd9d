"""The prompts of the feeds, the reader and the graders. A strategy keeps its own beside it."""

from strategies.prompting import Templates

_TEMPLATES = Templates(__name__)
render, fingerprint = _TEMPLATES.render, _TEMPLATES.fingerprint
