"""Any model's scores on labelled X-rays, for `cxr-repro evaluate`."""
