"""Names fit in the pages and figures, as a browser draws them."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from browser import layout_faults, needs_chrome
from hypothesis import given
from hypothesis import strategies as st
from makers import manifest, write_images

from helpers import audit, plots
from helpers.cli.main import main
from helpers.plots.report_page import Finding, Folded, Html, report_page
from helpers.plots.style import lines_within

NAMES = ["viral pneumonia", 'WOMEN\'S "WARD" & <b>MAMMOGRAPHY', "W" * 70, "a very long name " * 9]


@given(st.text("aW i-肺", max_size=60), st.integers(20, 300))
def test_wrapping_loses_no_letter(text, pixels):
    assert "".join(lines_within(text, pixels)).replace(" ", "") == text.replace(" ", "")


@needs_chrome
def test_long_and_quoted_names_fit():
    gallery = plots.gallery(dict.fromkeys(NAMES, np.zeros((5, 8, 8), np.uint8)), [*NAMES, "x"])
    overlaps = [
        plots.overlap_matrix(
            audit.count_overlap(manifest([len(sites), 0, 0], dataset=sites, split="test"))
        )
        for sites in (
            NAMES[:2],
            NAMES,
            [f"{number} {name}" for name in NAMES for number in range(4)],
        )
    ]
    answers = pd.DataFrame(np.eye(3), columns=NAMES[1:]).add_prefix("p_").assign(label=NAMES[1:])
    matrices = plots.confusion_matrices(answers, NAMES[3])
    blocks = [
        pd.DataFrame([NAMES], columns=NAMES),
        gallery,
        matrices,
        Folded(NAMES[2] * 3, overlaps),
    ]
    page = report_page(NAMES[2], [Finding(NAMES[2] * 3)], {NAMES[1]: blocks})
    assert layout_faults(page) == []


@needs_chrome
def test_each_kind_of_fault_is_noticed():
    figure = go.Figure().update_xaxes(visible=False).update_yaxes(visible=False)
    place = {"xref": "paper", "yref": "paper", "showarrow": False}
    for text, x, y in [
        ("one name", 0.5, 0.5),
        ("another", 0.52, 0.5),
        ("far too long " * 20, 0, 0),
    ]:
        figure.add_annotation(text=text, x=x, y=y, **place)
    blocks = [Folded("folded", [figure]), "&quot;", Html('<div style="width: 950px">wide</div>')]
    faults = layout_faults(report_page("faults", [], {"all": blocks}))
    kinds = [fault.partition(":")[0] for fault in faults]
    assert kinds == ["sideways", "escaped twice", "overlapping", "clipped"]


@needs_chrome
def test_the_report_of_an_evaluation_fits(tmp_path):
    files = [f"{'a_long_name_' * 6}{number}.png" for number in range(24)]
    write_images(tmp_path / "scans", files)
    labels, sites = np.resize(NAMES[:3], 24), np.repeat(NAMES[1::2], 12)
    sheet = pd.DataFrame({"file": files, "label": labels, "site": sites})
    sheet.to_csv(tmp_path / "scans/labels.csv", index=False)
    chances = np.random.default_rng(0).dirichlet([1, 1, 1], 24)
    answers = pd.DataFrame(chances, pd.Index(files, name="path"), NAMES[:3]).add_prefix("p_")
    answers.to_csv(csv := tmp_path / "answers.csv")
    out = tmp_path / "out"
    main(["evaluate", str(tmp_path / "scans"), "--predictions", str(csv), "--out", str(out)])
    assert b"plotly-graph-div" in (page := (out / "report.html").read_bytes())
    assert layout_faults(page) == []
