"""Open a report in Chromium, and list what is clipped, overlaps or scrolls sideways."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from helpers.plots.png import chrome_found, find_chrome

needs_chrome = pytest.mark.skipif(not chrome_found(), reason="there is no Chrome or Chromium")


def layout_faults(page: bytes, width=900):
    script = Path(__file__).with_name("layout_faults.js").read_bytes()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        (copy := Path(scratch, "page.html")).write_bytes(page + b"<script>%s</script>" % script)
        options = ["--headless", "--dump-dom", "--disable-gpu", "--disable-background-networking"]
        options += [f"--user-data-dir={scratch}/user", f"--window-size={width},900"]
        options += ["--virtual-time-budget=5000", *["--no-sandbox"] * (os.geteuid() == 0)]
        shown = subprocess.run(
            [find_chrome(), *options, copy.as_uri()], capture_output=True, check=True, timeout=120
        ).stdout
    body = shown[shown.rindex(b"<body") :].decode()
    found = json.loads(BeautifulSoup(body, "html.parser").output.text)
    assert found["width"] == width
    return found["faults"]
