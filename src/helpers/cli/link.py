"""`cxr-repro link`: write the repository's address into the badges and Colab's set-up cells."""

import re
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat

from helpers.errors import InputError
from helpers.places import INSTALLED, NUMBERED, PROJECT, write_whole

TAG = "setup"
# No character here means anything to Python, a shell, TOML or a Markdown link.
ADDRESS = re.compile(r"(https://[a-z\d][a-z\d.-]*(:\d+)?|file://)(/\w[\w.-]*)+", re.ASCII | re.I)
GITHUB = re.compile(r"https://(?:www\.)?github\.com/(.*?)(?:\.git)?", re.I)
START, END = "<!-- badges -->", "<!-- /badges -->"
SETUP = """\
# On Colab, add what is missing and keep every version that is there. Elsewhere, do nothing.
import sys
from importlib.util import find_spec

if "google.colab" in sys.modules and not find_spec("helpers"):
    address = "{address}"
    assert address, "Set address, above, to this repository's: https://github.com/OWNER/NAME"
    %pip list --format=freeze > /tmp/colab.txt
    %pip install --quiet --constraint /tmp/colab.txt git+$address"""


def checked(address: str) -> str:
    """The address in its usual form. An empty one stands for none."""
    clean = address.strip().removesuffix("/")
    if github := GITHUB.fullmatch(clean):
        clean = f"https://github.com/{github[1]}"
    if address and not (ADDRESS.fullmatch(clean) and (not github or github[1].count("/") == 1)):
        raise InputError(
            f"{address!r} is not a repository's address, such as https://github.com/OWNER/NAME"
        )
    return clean


def saved_address() -> str:
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text("utf-8"))["project"]
    return project.get("urls", {}).get("Repository", "")


def badges(address: str, notebook: Path) -> str:
    """Markdown for the services that can open the notebook: Colab reads from GitHub only."""
    if not address.startswith("https://"):
        return ""
    path, github = quote(f"notebooks/{notebook.name}"), GITHUB.fullmatch(address)
    source = f"gh/{github[1]}" if github else f"git/{quote(address, safe='')}"
    binder, colab = "https://mybinder.org", "https://colab.research.google.com"
    links = [
        f"[![Open in Binder]({binder}/badge_logo.svg)]"
        f"({binder}/v2/{source}/HEAD?urlpath=lab/tree/{path})"
    ]
    if github:
        links.append(
            f"[![Open in Colab]({colab}/assets/colab-badge.svg)]"
            f"({colab}/github/{github[1]}/blob/main/{path})"
        )
    return "\n".join(links)


def linked_notebook(path: Path, address: str) -> Any:
    """The notebook with fresh badges and set-up cell, after its title and before any code."""
    notebook = nbformat.read(path, 4)
    old = [cell for cell in notebook.cells if TAG in cell.metadata.get("tags", [])]
    cells = [cell for cell in notebook.cells if cell not in old]
    new = [nbformat.v4.new_code_cell(SETUP.format(address=address), id=TAG, execution_count=1)]
    if links := badges(address, path):
        new.insert(0, nbformat.v4.new_markdown_cell(links, id="badges"))
    for cell in new:
        cell.metadata.tags = [TAG]
    at = 1 if cells and cells[0].cell_type == "markdown" else 0
    notebook.cells = cells[:at] + new + cells[at:]
    return notebook


def _linked_readme(text: str, links: str) -> str:
    """The badges go between the markers, which are put under the title if there are none."""
    block = "\n\n".join(filter(None, [START, links, END]))
    if marked := re.search(f"{START}.*?{END}", text, re.DOTALL):
        return text[: marked.start()] + block + text[marked.end() :]
    if START in text or END in text:
        raise InputError(f"README.md needs {START} and then {END}, or neither")
    title, _, rest = text.partition("\n")
    return f"{title}\n\n{block}\n{rest}"


def _linked_pyproject(text: str, address: str) -> str:
    urls = f'{{ Repository = "{address}" }}' if address else "{}"
    text, found = re.subn(r"(?m)^urls = \{( Repository = \S+ )?\}$", f"urls = {urls}", text)
    if not found:
        raise InputError("pyproject.toml needs the line `urls = {}` under [project]")
    return text


def link(address: str | None) -> None:
    """Save the address, or take the saved one, and bring the README and notebooks in line."""
    if INSTALLED:
        raise InputError("link rewrites a checkout's files: run the cxr-repro in its .venv")
    address = checked(saved_address() if address is None else address)
    pyproject, readme = PROJECT / "pyproject.toml", PROJECT / "README.md"
    notebooks = sorted((PROJECT / "notebooks").glob(NUMBERED))
    texts = {
        pyproject: _linked_pyproject(pyproject.read_text("utf-8"), address),
        readme: _linked_readme(readme.read_text("utf-8"), badges(address, notebooks[0])),
    } | {path: nbformat.writes(linked_notebook(path, address)) + "\n" for path in notebooks}
    changed = [path for path, text in texts.items() if path.read_text("utf-8") != text]
    for path in changed:
        write_whole(path, texts[path].encode())
    print(f"Address: {address or 'not set, so no badges'}. Files changed: {len(changed)}.")
