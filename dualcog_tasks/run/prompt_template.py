"""The user's Jinja template that rewords each question, for the option `prompt`."""

import hashlib
import re
import traceback
from dataclasses import replace
from pathlib import Path

from jinja2 import StrictUndefined, TemplateSyntaxError, meta
from jinja2.sandbox import ImmutableSandboxedEnvironment

from dualcog_tasks._io.documents import decoded, located, read_limited
from dualcog_tasks._io.limits import MAX_TEMPLATE_BYTES
from dualcog_tasks.data.item import Item, Option, Question, option_lines
from dualcog_tasks.errors import InputError
from dualcog_tasks.tasks import TASKS

_VARIABLES = ("prompt", "question", "stem", "options", "system", "task", "duration_s")


class _Options(tuple[Option, ...]):
    """Options that a template can loop over, or print as their lines."""

    def __str__(self) -> str:
        return option_lines(self)


class PromptTemplate:
    """A template file. Its `name` is the file's with a checksum of its `text`, so two wordings never pass for one."""

    def __init__(self, path: Path) -> None:
        self._place = f"prompt={path}"
        with located(self._place):
            text = decoded(read_limited(path.expanduser(), MAX_TEMPLATE_BYTES, "a prompt template"))
        self.text = "\n".join(text.splitlines()).strip()
        self.name = f"{path.stem[:24]}#{hashlib.sha256(self.text.encode()).hexdigest()[:6]}"
        environment = ImmutableSandboxedEnvironment(undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        try:
            self._template = environment.from_string(text)
            unknown = meta.find_undeclared_variables(environment.parse(text)) - {*_VARIABLES}
        except TemplateSyntaxError as error:
            raise InputError(f"{self._place}, line {error.lineno}: {error.message}") from error
        except RecursionError as error:
            raise InputError(f"{self._place}: is nested too deeply") from error
        if unknown:
            name = min(unknown)
            line = next((n for n, line in enumerate(text.splitlines(), 1) if re.search(rf"\{{.*\b{name}\b", line)), 1)
            raise InputError(
                f"{self._place}, line {line}: has no variable `{name}`; choose from {', '.join(_VARIABLES)}"
            )
        if not re.search(r"\{[{%]", text):
            raise InputError(f"{self._place}: leaves out the question; put {{{{ prompt }}}} where it should stand")

    def reworded(self, item: Item) -> Question:
        """The item's question with the template's text as its prompt. The template sees nothing but the question."""
        question = item.question
        options = _Options(() if question.open_ended else question.options)
        stem = question.prompt.rpartition(str(options))[0] if options else ""
        variables = {
            "prompt": question.prompt,
            "question": question.prompt,
            "stem": (stem or question.prompt).strip().removesuffix("Options:").strip(),
            "options": options,
            "system": TASKS[item.task].system_text(question),
            "task": item.task,
            "duration_s": question.duration_s,
        }
        try:
            module = self._template.make_module(variables)
        except Exception as error:  # a template can raise whatever Python can
            lines = [
                frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"
            ]
            line = f", line {self._template.get_corresponding_lineno(lines[-1] or 1)}" if lines else ""
            cause = str(error).replace(f"{__name__}._Options object", "options")
            raise InputError(f"{self._place}{line}: {cause} (for {item.id})") from error
        prompt, system = str(module).strip(), str(getattr(module, "system", question.system_prompt))
        if not prompt or not system.strip():
            raise InputError(f"{self._place}: gives an empty {'system prompt' if prompt else 'question'} for {item.id}")
        return replace(question, prompt=prompt, system_prompt=system)
