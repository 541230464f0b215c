"""Files to manifests to pixels."""
