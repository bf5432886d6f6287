"""Put the reader's notebooks in my-chapters/. A file that someone has changed is never lost."""

import argparse
import re
from collections.abc import Mapping
from hashlib import sha256
from itertools import count
from pathlib import Path

import nbformat

from scripts.authoring import pairs
from scripts.edition.addresses import FOLDER, Addresses
from scripts.edition.notebook import readers_notebook

# A notebook carries the hash of its own bytes, so any change to it shows, however old it is.
_SEAL = re.compile(rb'(?<="faircode_edition": ")\w*')


def _sealed(content: bytes) -> bytes:
    return _SEAL.sub(sha256(_SEAL.sub(b"", content)).hexdigest().encode(), content)


def original_of(page: Path, handed_out: Mapping[str, str] | None = None) -> bytes:
    executed = pairs.read_notebook(page) if pairs.notebook_of(page).exists() else None
    addresses = Addresses.read(page.parents[1])
    notebook = readers_notebook(page, executed, addresses, alone=False, handed_out=handed_out)
    notebook.metadata.faircode_edition = ""
    return _sealed(f"{nbformat.writes(notebook)}\n".encode())


def _changed(path: Path) -> bool:
    if not path.exists():
        return False
    content = path.read_bytes()
    return not _SEAL.search(content) or content != _sealed(content)


def _copy_of(page: Path) -> Path:
    folder = page.parents[1] / FOLDER
    folder.mkdir(exist_ok=True)
    return folder / f"{page.stem}.ipynb"


def update(page: Path) -> None:
    path, original = _copy_of(page), original_of(page)
    if _changed(path):
        same = _SEAL.findall(path.read_bytes()) == _SEAL.findall(original)
        newer = f" The book's has changed since: make restore CHAPTER={page.stem}"
        print(f"Kept your {path.name}.{'' if same else newer}")
    elif not path.exists() or path.read_bytes() != original:
        path.write_bytes(original)


def restore(page: Path) -> None:
    path, original = _copy_of(page), original_of(page)
    if _changed(path):
        names = (path.with_stem(f"{path.stem}_edited_{number}") for number in count(1))
        kept = path.rename(next(name for name in names if not name.exists()))
        print(f"Your copy is now {FOLDER}/{kept.name}.")
    path.write_bytes(original)
    print(f"{FOLDER}/{path.name} is the original. If its tab is open, close it unsaved.")


def main(root: Path, arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--restore", metavar="CHAPTER", help="a number, or a page's name")
    wanted = parser.parse_args(arguments).restore
    pages = sorted((root / "book").glob("*.md"))
    if wanted is None:
        for page in pages:
            update(page)
        return
    name = Path(wanted.strip()).stem.zfill(2)
    found = [page for page in pages if name in (page.stem, *re.findall(r"^\d+", page.stem))]
    if not found:
        names = ", ".join(re.sub(r"^0?(\d+)_.*", r"\1", page.stem) for page in pages)
        parser.error(f"there is no chapter {wanted!r}. Give CHAPTER as one of: {names}")
    restore(found[0])
