"""The API page's autodoc directives as Markdown, since a reader need not have Sphinx."""

import inspect
import os
import re
from itertools import zip_longest
from pkgutil import resolve_name
from typing import Any

_ENTRY = re.compile(r"auto\w+:: (?P<name>[\w.]+)(?P<bare>\(\))?(?:\n +:members: (?P<members>.+))?")


def entries(directives: str) -> list[str]:
    os.environ.setdefault("KERAS_BACKEND", "jax")
    texts = []
    for entry in _ENTRY.finditer(directives):
        name, found = entry["name"], resolve_name(entry["name"])
        parts = [f"### `{name}`", "" if entry["bare"] else _call(name, found), _described(found)]
        for member in re.findall(r"\w+", entry["members"] or ""):
            method = getattr(found, member)
            parts += [f"#### `{member}`", _call(member, method), _described(method)]
        texts.append("\n\n".join(filter(None, parts)))
    return texts


def _call(name: str, function: Any) -> str:
    given = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in given if each.name != "self"]
    return f"`{name}{inspect.Signature(plain)}`"


def _described(found: Any) -> str:
    text = re.sub(r":\w+:`~?", "`", inspect.getdoc(found) or "")
    opening, *sections = re.split(r"^(\w+)\n-+\n", text, flags=re.MULTILINE)
    parts = [opening.strip()]
    for title, body in zip(sections[::2], map(str.strip, sections[1::2]), strict=True):
        parts += [f"**{title}**", f"```python\n{body}\n```" if ">>>" in body else _listed(body)]
    return "\n\n".join(parts)


def _listed(section: str) -> str:
    """A line with deeper lines beneath it is a name, and they describe it."""
    lines = [(len(line) - len(line.lstrip()), line.strip()) for line in section.splitlines()]
    return "\n".join(
        " " * (depth // 2) + (f"- **{text}**:" if text and below > depth else text)
        for (depth, text), (below, _) in zip_longest(lines, lines[1:], fillvalue=(0, ""))
    )
