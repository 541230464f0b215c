"""Whether two images show the same X-ray: lay one on the other, and compare their detail.

The answer depends on the two images alone.
"""

import cv2
import numpy as np

from helpers.data.copies.keypoints import blur, unit_vectors

THRESHOLD = 0.91
WORTH_REFINING = 0.4  # the similarity from which a rough warp is refined
BEST_MATCHES = 20  # pairs of keypoints from which the warp is estimated
FEWEST_INLIERS = 6
MOST_STRETCH = 2.5
BLOCKS = 16  # along each side
FEWEST_BLOCKS = 64  # with detail in both images: a quarter of the first
MAY_DIFFER = 0.15  # the share of the detail that may lie in blocks that disagree
BLACK, WHITE = 3, 252


def _rough_warp(a: np.ndarray, b: np.ndarray) -> np.ndarray | None:
    """The affine map from `a` to `b` on which most of their matching keypoints agree (RANSAC)."""
    if min(a["count"], b["count"]) < FEWEST_INLIERS:
        return None
    mine, theirs = (unit_vectors(x["descriptors"][: x["count"]]) for x in (a, b))
    likeness = mine @ theirs.T
    nearest = likeness.argmax(axis=1)
    mutual = np.flatnonzero(likeness.argmax(axis=0)[nearest] == np.arange(len(mine)))
    best = mutual[np.argsort(-likeness[mutual, nearest[mutual]], kind="stable")[:BEST_MATCHES]]
    if len(best) < FEWEST_INLIERS:
        return None
    warp, inliers = cv2.estimateAffine2D(
        a["points"][best], b["points"][nearest[best]], ransacReprojThreshold=2, maxIters=200
    )
    if warp is None or inliers.sum() < FEWEST_INLIERS or not np.isfinite(warp).all():
        return None
    most, least = np.linalg.svd(warp[:, :2], compute_uv=False)
    return warp.astype(np.float32) if most < MOST_STRETCH and least > 1 / MOST_STRETCH else None


def _detail(image: np.ndarray, finest: float) -> np.ndarray:
    """Ribs, vessels and edges, at an even contrast. The coarse shape, which all chests share, is
    removed, and detail that is faint enough to be noise stays faint.
    """
    band = blur(image, finest) - blur(image, 2.4)
    return band / (np.sqrt(blur(band**2, 4)) + float(image.std()) / 40 + 1e-3)


def _agreement(a: np.ndarray, b: np.ndarray, warp: np.ndarray) -> float:
    """The correlation, block by block, that nearly all of their common detail reaches. So an added
    label does not hide a copy, and a shared frame or marker does not make one.
    """
    laid = cv2.warpAffine(
        b, warp, a.shape, None, cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    )
    exposed = (np.minimum(a, laid) > BLACK) & (np.maximum(a, laid) < WHITE)  # not fill, nor clipped
    covered = cv2.warpAffine(np.ones(b.shape, np.uint8), warp, a.shape, None, cv2.WARP_INVERSE_MAP)
    shared = cv2.erode(covered * exposed, np.ones((7, 7), np.uint8), borderValue=0)
    x, y = _detail(a, 1.2) * shared, _detail(laid, 1.2) * shared
    xy, xx, yy = (
        cv2.resize(product, (BLOCKS, BLOCKS), interpolation=cv2.INTER_AREA)
        for product in (x * y, x * x, y * y)
    )
    common = np.minimum(xx, yy)
    if (common > 0.05).sum() < FEWEST_BLOCKS:
        return 0.0
    correlations = xy / np.sqrt(xx * yy).clip(1e-6)
    return float(np.quantile(correlations, MAY_DIFFER, weights=common, method="inverted_cdf"))


def similarity(a: np.ndarray, b: np.ndarray) -> float:
    """Of two descriptions: near 1 for copies, and 0 where they cannot be aligned."""
    if (warp := _rough_warp(a, b)) is None:
        return 0.0
    first, second = (x["thumbnail"].astype(np.float32) for x in (a, b))
    if (rough := _agreement(first, second, warp)) < WORTH_REFINING:
        return rough
    stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 2e-3)
    x, y, everywhere = _detail(first, 0.7), _detail(second, 0.7), np.ones(second.shape, np.uint8)
    try:
        _, warp = cv2.findTransformECC(x, y, warp, cv2.MOTION_AFFINE, stop, everywhere, 1)
    except cv2.error as error:
        if error.code != cv2.Error.StsNoConv:
            raise
        return 0.0
    return _agreement(first, second, warp)
