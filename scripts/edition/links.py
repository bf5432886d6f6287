"""Point a page's links at what its reader has, and list the terms and works that they name.

No link jumps within a notebook, because JupyterLab can overshoot to a blank screen.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from myst_parser.mdit_to_docutils.base import default_slugify
from pybtex.backends import BaseBackend, markdown, plaintext
from pybtex.database import BibliographyData, parse_string
from pybtex.style.formatting.plain import Style

from scripts.authoring import myst
from scripts.edition import glossary

BIBLIOGRAPHY = "references.bib"

# Made once, since pybtex searches every installed package whenever it looks for a part by name.
_STYLE, _MARKDOWN, _PLAIN = Style(), markdown.Backend(), plaintext.Backend()


def cited_by(link: myst.Span) -> list[str]:
    """The keys of the works that a link cites, which are none if it is an ordinary link."""
    file, _, keys = link.target.partition("#")
    return keys.split(",") if file == BIBLIOGRAPHY else []


def cited(text: str) -> set[str]:
    return {key for span in myst.spans(text) if span.kind == "link" for key in cited_by(span)}


@cache  # every page needs it, and it is slow to read
def _bibliography(bibtex: str) -> BibliographyData:
    return parse_string(bibtex, "bibtex")


def _link(words: str, address: str, hint: str = "") -> str:
    if not address:
        return words  # better than a link that cannot open
    hint = re.sub(r'[$\\"|]', "", myst.replace(hint, "link", lambda link: link.words))
    return f'[{words}]({address} "{hint}")' if hint else f"[{words}]({address})"


class Links:
    """For one page. It is ``alone`` if it is a download, with no other page beside it.

    ``handed_out`` gives the address of each deck and lab that the reader has, by the link's target
    without its ".md". A page whose address there is empty is kept from this reader.
    """

    def __init__(
        self, book: Path, site: str, alone: bool, handed_out: Mapping[str, str] | None = None
    ) -> None:
        self._book, self.site, self.alone = book, site, alone
        self._handed_out = handed_out or {}
        self._works = _bibliography((book / BIBLIOGRAPHY).read_text(encoding="utf-8")).entries
        self.definitions = glossary.definitions(book)
        self.terms_used: list[str] = []

    def _references(self, keys: Iterable[str], markup: BaseBackend) -> list[str]:
        formatted = _STYLE.format_entries([self._works[key] for key in sorted(keys)])
        return [" ".join(entry.text.render(markup).split()) for entry in formatted]

    def reference_list(self, keys: Iterable[str]) -> str:
        return "\n".join(f"- {reference}" for reference in self._references(keys, _MARKDOWN))

    def term_list(self, terms: Iterable[str]) -> str:
        ordered = sorted(terms, key=str.lower)
        return "\n".join(f"- **{term}.** {self.definitions[term]}" for term in ordered)

    def add_terms(self, text: str) -> str:
        def link(words: str, term: str) -> str:
            self.terms_used.append(term)
            anchor = ("#" if self.alone else "#cell-id=") + glossary.label(term)
            return _link(words, self._page("glossary", anchor), self.definitions[term])

        return glossary.link_first_uses(text, list(self.definitions), link)

    def resolve(self, text: str) -> str:
        return myst.replace(text, "link", self._resolved)

    def _resolved(self, link: myst.Span) -> str:
        if keys := cited_by(link):
            return self._citation(link.words, keys)
        address = urlsplit(link.target)
        if address.netloc or not address.path.endswith(".md"):
            return link.source
        anchor = self._anchor(address.path, address.fragment)
        return _link(link.words, self._page(address.path.removesuffix(".md"), anchor))

    def _anchor(self, page: str, fragment: str) -> str:
        """The site names a section by its heading in lower case, and JupyterLab as it is typed.

        An exercise is found by the id of its cell, which is the exercise's label.
        """
        if not fragment or self.alone:
            return fragment and f"#{fragment}"
        text = (self._book / page).read_text(encoding="utf-8")
        headings = re.findall(r"^#+ (.*)", text, re.M)
        labels = re.findall(r"^:label: (\S+)", text, re.M)
        anchors = {default_slugify(title): f"#{title.replace(' ', '-')}" for title in headings}
        anchors |= {label: f"#cell-id={label}" for label in labels}
        if fragment not in anchors:
            raise ValueError(f"{page} has no section or exercise called {fragment}.")
        return anchors[fragment]

    def _citation(self, words: str, keys: list[str]) -> str:
        fields = self._works[keys[0]].fields
        places = {"doi": "https://doi.org/", "url": "", "eprint": "https://arxiv.org/abs/"}
        address = next((start + fields[key] for key, start in places.items() if key in fields), "")
        if len(keys) > 1 or not address:
            return words
        return _link(words, f"<{address}>", *self._references(keys, _PLAIN))

    def _page(self, name: str, anchor: str = "") -> str:
        if name in self._handed_out:
            return self._handed_out[name]
        if not self.alone and "/" not in name:
            return f"{name}.ipynb{anchor}"
        path = name.removeprefix("../").removeprefix("course/") if "/" in name else f"book/{name}"
        return self.site and f"{self.site}/{path}.html{anchor}"
