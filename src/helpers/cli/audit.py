"""`cxr-repro audit`: notebooks 12 and 13 on anyone's folders or sheets, as one HTML report."""

from typing import Any

from helpers.audit.folders import audit_model


def audit(paths: list[str], out: str, model: str | None, profile: str, **options: Any) -> None:
    audit_model(model, paths, out, profile=profile, **options)
