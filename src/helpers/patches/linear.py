"""A linear model as two arrays, which are stored without scikit-learn."""

import numpy as np


def fit_linear(x: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A logistic regression on standardised features, as a kernel and a bias for the raw ones.
    Each class weighs the same, however few rows it has.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    scaler = StandardScaler().fit(x)
    fitted = LogisticRegression(C=40 / x.shape[1], class_weight="balanced", max_iter=2000)
    fitted.fit(scaler.transform(x), labels)
    kernel = fitted.coef_ / scaler.scale_
    bias = fitted.intercept_ - kernel @ scaler.mean_
    if len(bias) == 1:  # of two classes, the first has the logit 0
        return np.vstack([0 * kernel, kernel]), np.hstack([0, bias])
    return kernel, bias
