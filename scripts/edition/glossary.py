"""Read the glossary, and link each term where a page first uses it. The site does so too."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from scripts.authoring import myst

# These have an everyday sense as well, so they are linked only where a page sets them in bold.
EVERYDAY = {
    "Benchmark",
    "Bias",
    "Budget",
    "Coverage",
    "Exposure",
    "Gap",
    "Independence",
    "Intervention",
    "Legitimacy",
    "Outcome",
    "Recourse",
    "Separation",
    "Support",
}

_NEVER_LINKED = {"glossary", "link", "question", "title", "h1", "h2", "h3", "h4", "h5", "h6"}


@dataclass(frozen=True)
class Entry:
    term: str
    synonyms: list[str]
    definition: str


def label(term: str) -> str:
    """The name by which a link finds a term, as Sphinx makes it: with no accents or brackets."""
    plain = normalize("NFKD", term).encode("ascii", "ignore").decode()
    return "-".join(["term", *re.findall(r"\w+", plain)])


def entries(book: Path) -> list[Entry]:
    """A term and each of its synonyms have a line, and the definition is indented beneath."""
    page = book / "glossary.md"
    text = page.read_text(encoding="utf-8") if page.exists() else ""
    found = []
    for section in myst.sections(text):
        if isinstance(section, myst.Directive) and section.name == "glossary":
            for names, definition in re.findall(
                r"((?:^\S.*\n)+)((?:^ .*\n?)+)", section.body, re.M
            ):
                term, *synonyms = names.splitlines()
                found.append(Entry(term, synonyms, " ".join(definition.split())))
    return found


def definitions(book: Path) -> dict[str, str]:
    """By the terms that pages link. A synonym is there to be searched for, and is not linked."""
    return {entry.term: entry.definition for entry in entries(book)}


def _forms(term: str) -> str:
    """A pattern for the term, its plural and its abbreviation, in either spelling."""
    name, _, short = term.removesuffix(")").partition(" (")
    words = r"\s+".join(map(re.escape, name.split())).replace("iz", "i[sz]")
    words = re.sub("y$", "(?:y|ie(?=s))", words) + "s?"
    pattern = "|".join(filter(None, [words if name.isupper() else f"(?i:{words})", short]))
    return rf"(?<=\*\*)(?:{pattern})(?=\*\*)" if term in EVERYDAY else pattern


def link_first_uses(text: str, terms: list[str], link: Callable[[str, str], str]) -> str:
    """Put ``link(words, term)`` for the first words in the prose that name each term."""
    terms = sorted(terms, key=len, reverse=True)  # "proxy effect" is no use of "proxy"
    forms = "|".join(f"(?P<term{number}>{_forms(term)})" for number, term in enumerate(terms))
    any_term = re.compile(rf"(?<![\w-])(?:{forms})(?![\w-])")
    unlinked = {f"term{number}": term for number, term in enumerate(terms)}
    changes = []
    for span in myst.spans(text):
        if span.kind == "text" and _NEVER_LINKED.isdisjoint(span.inside):
            for found in any_term.finditer(text, span.start, span.end):
                if term := unlinked.pop(found.lastgroup or "", None):
                    changes.append((*found.span(), link(" ".join(found[0].split()), term)))
    return myst.splice(text, changes)
