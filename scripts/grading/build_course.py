"""Collect a folder for students, which stands on its own, and keep the solutions apart."""

import argparse
import shutil
from pathlib import Path

from course.slides.build import build_slides
from scripts import ROOT
from scripts.authoring import myst
from scripts.edition.my_chapters import original_of
from scripts.grading.build_labs import build_labs
from scripts.grading.lab_sources import LABS

# These say where the solutions are, so only instructors get them.
INSTRUCTORS_PAGE = "instructors"
MANUALS = ["labs.md", "problems.md"]


def _write_chapters(folder: Path, slides: str, labs: str, left_out: list[str]) -> None:
    """``slides`` and ``labs`` are the folders that this reader's links lead to."""
    decks = (deck.stem for deck in ROOT.glob("course/slides/*.md"))
    addresses = (
        {f"../course/slides/{deck}": f"{slides}/{deck}.html" for deck in decks}
        | {f"../course/labs/{lab}": f"{labs}/{lab}/{lab}.ipynb" for lab in LABS}
        | dict.fromkeys(left_out, "")
    )
    folder.mkdir()
    for page in sorted(ROOT.glob("book/*.md")):
        if page.stem not in left_out:
            (folder / f"{page.stem}.ipynb").write_bytes(original_of(page, addresses))


def _copy_manual(name: str, folder: Path) -> None:
    """A link to a page of the book opens its notebook. Others lead into the repository, and go."""

    def resolved(link: myst.Span) -> str:
        if link.target.startswith("../book/"):
            return f"[{link.words}](chapters/{Path(link.target).stem}.ipynb)"
        return link.words if link.target.startswith("../") else link.source

    text = (ROOT / "docs" / name).read_text(encoding="utf-8")
    (folder / name).write_text(myst.replace(text, "link", resolved), encoding="utf-8")


def collect(build: Path) -> Path:
    """Fill ``build/course`` from ``build/labs``, ``build/slides`` and the book's pages."""
    parts = {
        "students/labs": build / "labs" / "students",
        "students/slides": build / "slides",
        "students/package": build / "labs" / "package",
        "instructors/solutions": build / "labs" / "solutions",
        "instructors/autograders": build / "labs" / "autograders",
    }
    for source in parts.values():
        if not source.is_dir():
            raise SystemExit(f"{source} is missing. Build the labs and the slides first.")
    course = build / "course"
    students, instructors = course / "students", course / "instructors"
    # Only what is made here is replaced: an instructor may keep marks beside it.
    for made in ["students/chapters", "instructors/chapters", *parts]:
        shutil.rmtree(course / made, ignore_errors=True)
    for name, source in parts.items():
        # Opening a lab where it was built leaves checkpoints, and they may hold answers.
        shutil.copytree(source, course / name, ignore=shutil.ignore_patterns(".*", "__pycache__"))

    _write_chapters(students / "chapters", "../slides", "../labs", left_out=[INSTRUCTORS_PAGE])
    _write_chapters(instructors / "chapters", "../../students/slides", "../solutions", left_out=[])
    for manual in MANUALS:
        _copy_manual(manual, instructors)
    (wheel,) = (students / "package").glob("*.whl")
    (students / "requirements.txt").write_text(f"./package/{wheel.name}[book]\n", encoding="utf-8")
    shutil.copy(ROOT / "LICENSE", students)
    shutil.copy(ROOT / "course" / "course_readme.md", course / "README.md")
    shutil.copy(ROOT / "course" / "student_readme.md", students / "README.md")
    return course


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "_build")
    build = parser.parse_args().build
    build_labs(build / "labs")
    build_slides(build / "slides", doctrees=build / ".doctrees" / "slides")
    print(f"The course is in {collect(build)}")
