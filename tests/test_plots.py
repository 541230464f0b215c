import re
import subprocess
import sys
from urllib.parse import unquote

import numpy as np
import pandas as pd
import plotly.express as px
import pytest
from bs4 import BeautifulSoup
from makers import predictions
from scipy.stats import mannwhitneyu

from helpers.plots.display import html_page, titled
from helpers.plots.exposure import exposure_table
from helpers.plots.index import write_index
from helpers.plots.rounds import protocol_chart, roc_curves
from helpers.plots.scores import estimates

SCORES = pd.DataFrame(
    {"level": "Level 1", "network": "VGG16", "measure": ["high", "low"], "ours": [0.9512, 0.3]}
).assign(low=[0.9, 0.1], high=[0.99, 0.5], n=1200)


def test_a_point_names_its_series_and_each_row_fills_its_panel():
    figure = estimates(SCORES, "level", "network", "", facet_row="measure")
    for trace, (low, high) in zip(figure.data, [(0.9, 0.99), (0.1, 0.5)], strict=True):
        scale = figure.layout[trace.yaxis.replace("y", "yaxis")].range
        assert scale == pytest.approx((low, high), abs=0.03) and "=" not in trace.hovertemplate
    assert figure.data[0].hovertext[0] == "VGG16, high"
    assert [*figure.data[0].customdata[0]] == [
        "Level 1",
        "95.1% (95% interval 90.0% to 99.0%)<br>n = 1,200",
    ]


def test_roc_panels_are_square_and_give_the_auc():
    random = np.random.default_rng(0)
    truth, chances = random.integers(3, size=90), random.dirichlet([1, 1, 1], 90)
    rows = predictions(truth, chances, network="VGG16", level="Level 1")
    one_class = rows[truth == 0].assign(level="Level 2")
    figure = roc_curves(pd.concat([rows, one_class]), "covid", "network", ["level"])
    ill, well = chances[truth == 0, 0], chances[truth != 0, 0]
    area = mannwhitneyu(ill, well).statistic / len(ill) / len(well)
    first, second = (note.text for note in figure.layout.annotations[:2])
    assert first.endswith(f"{area:.3f}") and second == "only one class"
    assert [axis.scaleanchor for axis in figure.select_yaxes()] == ["x", "x2"]


def test_the_exposure_table_accounts_for_every_xray_and_pixel():
    xrays = pd.DataFrame({"verdict": ["kept", "too dark", "kept"], "dark": [0, 1, 0.5]}, [7, 3, 5])
    histograms = np.eye(256, dtype=int)[[100, 0, 200]] * 9
    table = exposure_table(xrays.assign(bright=0.0), histograms).set_index(["verdict", "measure"])
    assert table["ours"].groupby(level=[0, 1]).sum().tolist() == [2, 2, 1, 1, 1, 1]
    assert table.query("ours == 0.5")["bin"].tolist() == [100, 200]


def test_the_protocol_gives_each_sets_total():
    table = pd.DataFrame({"panel": ["levels", "levels", "rounds"], "ours": [1000, 200, 7]})
    table = table.assign(set=["Base", "Base", "Round 2"], **{"class": ["a", "b", "b"]})
    totals = [axis.ticktext for axis in protocol_chart(table).select_xaxes()]
    assert totals == [("Base<br>1,200",), ("Round 2<br>7",)]


def test_a_long_title_wraps_and_takes_no_room_from_the_plot():
    figure = px.line(y=[1, 2], height=400).update_layout(margin_t=100)
    for _ in range(2):
        layout = titled(figure, "<b>word " * 30, "note " * 60).layout
        assert layout.height - layout.margin.t == 300 < layout.height - 150 and not layout.width
    lines = [BeautifulSoup(line, "html.parser").text for line in layout.title.text.split("<br>")]
    assert " ".join(lines).split() == ["<b>word"] * 30 + ["note"] * 60 and len(lines) == 6


def test_the_index_leads_to_every_result_and_back(tmp_path):
    pages = {
        "demo/multilevel/xrays/figure8.html": "Figure 8. Heat",
        "cpu-redrawn/ensemble/figure10.html": "Figure 10. <b> & more",
        "cpu-redrawn/ensemble/figure2.html": "Figure 2. Two",
    }
    others = ["cpu/ensemble/figure7.png", "cpu/ensemble/figure7.csv", "a #1/audit/table5.csv"]
    for name in [*pages, *others]:
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        script = "../" * name.count("/") + "plotly.js"
        path.write_text(html_page(px.line(y=[1]), pages.get(name, ""), script, name.split("/")[1]))
    index = BeautifulSoup(write_index(tmp_path).read_text(), "html.parser")
    assert [h.text for h in index("h2")] == ["cpu-redrawn", "a #1", "cpu", "demo"]
    assert [link.text for link in index("a")[:2]] == ["Figure 2. Two", "Figure 10. <b> & more"]
    assert {unquote(link["href"]) for link in index("a")} == {*pages, *others}
    for path in (tmp_path / name for name in pages):
        page = BeautifulSoup(path.read_text(), "html.parser")
        assert (path.parent / page.a["href"]).resolve() == tmp_path / "index.html"
        assert re.search("The (ensemble|multi-level) paper", page.title.text)


def test_plots_import_no_model():
    code = """import importlib, pkgutil, sys, helpers.plots as plots
for module in pkgutil.iter_modules(plots.__path__):
    importlib.import_module(f"helpers.plots.{module.name}")
print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "plots.heat" in loaded
    assert not re.findall(r"helpers\.(?:models|stronger|networks)\b|\btensorflow\b", loaded)
