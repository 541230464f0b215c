"""What JupyterLab writes into a notebook's file. `./run_all.sh --lab` installs this hook."""

from typing import Any


def without_machine_details(model: dict[str, Any], **_: Any) -> None:
    """On opening a notebook JupyterLab notes this machine's Python version and kernel title in
    it, which git shows as a change. Widgets' contents, which may show X-rays, are left out too.
    """
    if model["type"] != "notebook":
        return
    metadata = model["content"]["metadata"]
    metadata.pop("widgets", None)
    if metadata.get("kernelspec", {}).get("name") == "python3":
        metadata["kernelspec"]["display_name"] = "Python 3"
        metadata["language_info"] = {"name": "python"}
