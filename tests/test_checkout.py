"""What is committed: demo outputs, working links, one-way imports, and no real X-ray."""

import ast
import re
import subprocess
from graphlib import TopologicalSorter

import nbformat
import pytest

from helpers.notebook.cells import code_of
from helpers.places import NOTEBOOKS, PROJECT

notebooks = pytest.mark.parametrize("path", sorted(NOTEBOOKS.glob("*.ipynb")), ids=lambda p: p.stem)


@notebooks
def test_a_notebook_holds_demo_outputs_that_github_can_show(path):
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in cells), "run ./run_all.sh --refresh"
    assert not any(re.match(r'profile = "(?!demo")', cell.source) for cell in cells)
    for cell in cells:
        kinds = {kind for output in cell.outputs for kind in output.get("data", {})}
        assert "application/vnd.plotly.v1+json" not in kinds, "run ./run_all.sh --refresh"
        assert "image/png" in kinds or not re.search(r"(?m)^(run|result)\.figure", cell.source)


@notebooks
def test_a_notebook_imports_helpers_by_their_top_names_and_has_short_cells(path):
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert not re.search(r"helpers\.\w+\.\w+", "\n".join(cells))
    assert max(len(cell.splitlines()) for cell in cells) <= 35


@notebooks
def test_a_notebook_saves_one_thing_under_each_name(path):
    code = "\n".join(code_of(path)["method"])
    names = re.findall(r'run\.save_predictions\(\s*"([^"]+)"', code)
    names += re.findall(r"(\w+)=", "".join(re.findall(r"run\.save\(([^)]*)", code)))
    assert len(names) == len(set(names))


def test_imports_flow_one_way():
    order = [
        *("cache", "settings", "downloads", "images", "phantoms", "sources", "data", "own_data"),
        *("networks", "fast", "models", "scores", "scorecard", "plots", "patches"),
        *("lungs", "stronger", "evaluation", "notebook", "audit", "benchmark", "cli"),
    ]
    for path in (source := PROJECT / "src/helpers").glob("*/**/*.py"):
        later = order[order.index(path.relative_to(source).parts[0]) + 1 :]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("helpers."):
                assert node.module.split(".")[1] not in later, f"{path} imports {node.module}"


def test_links_lead_somewhere():
    pages = {
        path: path.read_text() for path in [*PROJECT.glob("*.md"), *PROJECT.glob("[df]*/*.md")]
    }
    for path in NOTEBOOKS.glob("*.ipynb"):
        cells = nbformat.read(path, 4).cells
        pages[path] = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = [
        (p, to) for p, text in pages.items() for to in re.findall(r"\]\((?!http)([^)#]+)", text)
    ]
    assert len(links) > 20
    assert [(path.name, to) for path, to in links if not (path.parent / to).exists()] == []


def test_git_ignores_real_xrays_and_users_results():
    tracked = [
        "cpu/ensemble/table5.csv",
        "cpu/multilevel/figure3.png",
        "demo-stored/ensemble/a.png",
    ]
    ignored = ["cpu/ensemble/xrays/a.png", "cpu/ensemble/a.html", "mine/ensemble/table5.csv"]
    ignored += ["demo/ensemble/xrays/a.png", "cpu-redrawn/ensemble/table5.csv", "index.html"]
    paths = [f"figures/{path}" for path in tracked + ignored]
    found = subprocess.run(
        ["git", "check-ignore", *paths], cwd=PROJECT, capture_output=True, text=True
    )
    if found.returncode == 128:
        pytest.skip("not a git checkout")
    assert found.stdout.split() == paths[3:]


def test_no_module_imports_itself_through_others_even_inside_a_function():
    imports = {}
    for path in (source := PROJECT / "src").rglob("*.py"):
        nodes = [n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom)]
        name = ".".join(path.relative_to(source).with_suffix("").parts).removesuffix(".__init__")
        imports[name] = {
            m for n in nodes for a in n.names for m in (n.module, f"{n.module}.{a.name}")
        }
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("helpers.images.dicom") < order.index("helpers.images.reader")
