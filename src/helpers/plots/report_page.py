"""A report as one HTML page that opens offline: the findings first, then sections of evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import pandas as pd
import plotly.graph_objects as go
from bs4 import BeautifulSoup
from plotly.offline import get_plotlyjs

from helpers.plots.style import BLUE, CONFIG, GREEN, GREY, HEIGHT, INK, RED

LONG_WORD = 16  # characters, from which a table may break a word
MARKS = {"problem": "Problem", "fine": "Fine", "unknown": "Unknown", "note": ""}
STYLE = f"""
body {{font: 15px/1.45 Helvetica, Arial, sans-serif; color: {INK}; max-width: 960px;
  margin: 20px auto; padding: 0 16px; overflow-wrap: break-word}}
h1 {{font-size: 24px; margin: 0 0 4px}} h2 {{font-size: 19px; margin: 28px 0 6px}}
p {{margin: 8px 0}} a, summary {{color: {BLUE}}} summary {{cursor: pointer; margin: 6px 0}}
.about, small {{color: #555}} img {{max-width: 100%}} pre {{white-space: pre-wrap; font-size: 13px}}
#findings {{list-style: none; padding: 0; margin: 14px 0}}
#findings li {{border-left: 5px solid {BLUE}; background: #f6f6f6; margin: 5px 0; padding: 5px 9px}}
#findings .problem {{border-color: {RED}; background: #fdf0e7}}
#findings .fine {{border-color: {GREEN}}} #findings .unknown {{border-color: {GREY}}}
.table {{overflow-x: auto}} table {{border-collapse: collapse; border: 0; font-size: 13px}}
td, th {{border: 0; border-bottom: 1px solid #ddd; padding: 3px 8px; text-align: left}}
.long {{overflow-wrap: anywhere; min-width: 8em}}
"""
# A figure that was drawn while folded away did not know its width.
REFIT = """addEventListener("toggle", event => event.target.open && event.target
.querySelectorAll(".js-plotly-plot").forEach(plot => Plotly.Plots.resize(plot)), true)"""


@dataclass(frozen=True)
class Finding:
    """A sentence of the answer. As a string it is a line for the terminal."""

    text: str
    kind: Literal["problem", "fine", "unknown", "note"] = "note"

    def __str__(self) -> str:
        return f"{MARKS[self.kind]}: {self.text}".removeprefix(": ")


@dataclass(frozen=True)
class Html:
    """Markup that goes into the page as it is. Whoever makes it escapes a user's text."""

    markup: str

    def _repr_html_(self) -> str:
        return self.markup


@dataclass(frozen=True)
class Folded:
    """Blocks that show only after a click on their summary."""

    summary: str
    blocks: Sequence[Any]


def preformatted(text: str) -> Html:
    return Html(f"<pre>{escape(text)}</pre>")


def _fitted(markup: str) -> str:
    """Let tables break their long words, such as file names, and no others."""
    page = BeautifulSoup(markup, "html.parser")
    for cell in page.select("td, th"):
        if any(len(word) > LONG_WORD for word in cell.get_text(" ").split()):
            cell["class"] = "long"
    for table in page.select("table"):
        table.wrap(page.new_tag("div", attrs={"class": "table"}))
    return str(page)


def _block(block: Any) -> str:
    if isinstance(block, str):
        return block and f"<p>{escape(block)}</p>"
    if isinstance(block, Folded):
        inside = "".join(map(_block, block.blocks))
        return f"<details><summary>{escape(block.summary)}</summary>{inside}</details>"
    if isinstance(block, go.Figure):
        height = f"{block.layout.height or HEIGHT}px"
        fluid = go.Figure(block).update_layout(width=None)
        return fluid.to_html(CONFIG, include_plotlyjs=False, full_html=False, default_height=height)
    if isinstance(block, pd.DataFrame):
        with pd.option_context("display.max_colwidth", None):
            return _fitted(block.to_html(index=False, na_rep="", border=0))
    return _fitted(block._repr_html_())


def _finding(finding: Finding) -> str:
    mark = MARKS[finding.kind] and f"<b>{MARKS[finding.kind]}:</b> "
    return f'<li class="{finding.kind}">{mark}{escape(finding.text)}</li>'


def report_page(
    title: str, findings: Sequence[Finding], sections: Mapping[str, Sequence[Any]], about: str = ""
) -> bytes:
    """The page. `about` goes under the title, and each section is a heading with its blocks.

    A block is a paragraph's text, a DataFrame (shown without its index), a plotly figure, `Folded`,
    or anything with `_repr_html_`, such as `Html` and `scores.pivot`'s tables. Text is escaped
    everywhere but in `Html` and in figures, whose names go through `style.plain`. A section
    without blocks is left out.
    """
    body = "".join(
        f"<section><h2>{escape(heading)}</h2>{content}</section>"
        for heading, blocks in sections.items()
        if (content := "".join(map(_block, blocks)))
    )
    scripts = [get_plotlyjs(), REFIT] if 'class="plotly-graph-div"' in body else []
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>{escape(title)}</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>{STYLE}</style>{"".join(f"<script>{script}</script>" for script in scripts)}</head>
<body><h1>{escape(title)}</h1><p class="about">{escape(about)}</p>
<ul id="findings">{"".join(map(_finding, findings))}</ul>{body}</body></html>
""".encode(errors="backslashreplace")
