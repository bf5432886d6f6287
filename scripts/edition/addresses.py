"""Where the book is published, as far as _config.yml says."""

import re
from dataclasses import dataclass
from pathlib import Path

import yaml

FOLDER = "my-chapters"  # where `make lab` and Binder put the reader's notebooks
COLAB_BRANCH = "built-notebooks"  # where the Pages workflow puts them, for Colab to open


@dataclass(frozen=True)
class Addresses:
    repository: str = ""
    branch: str = "main"
    baseurl: str = ""

    @classmethod
    def read(cls, root: Path) -> "Addresses":
        config = yaml.safe_load((root / "_config.yml").read_bytes())
        repository = config["repository"]
        return cls(repository["url"], repository["branch"], config["html"]["baseurl"])

    @property
    def github(self) -> tuple[str, str] | None:
        """The repository's owner and name."""
        found = re.fullmatch(r"https://github\.com/([^/]+)/([^/]+?)(\.git)?/?", self.repository)
        return (found[1], found[2]) if found else None

    @property
    def site(self) -> str:
        """With no closing slash, and empty if unknown."""
        if self.baseurl or not self.github:
            return self.baseurl.rstrip("/")
        owner, name = self.github
        host = f"{owner.lower()}.github.io"
        return f"https://{host}" if name.lower() == host else f"https://{host}/{name}"
