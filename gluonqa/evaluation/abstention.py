"""The threshold below which a model withholds its best guess."""

from collections.abc import Sequence

import numpy as np


def fit_threshold(margins: Sequence[float], max_withheld: float) -> float:
    """Find the highest threshold that withholds at most that share of the answerable questions.

    Args:
        margins: For each of those questions, how far its best span's logit is above "no answer".
        max_withheld: From 0 to below 1.
    """
    return sorted(margins)[int(max_withheld * len(margins))]


def measure_withheld(margins: Sequence[float], threshold: float) -> float:
    """Compute the percentage of questions whose margin is below the threshold."""
    return 100 * float(np.mean(np.less(margins, threshold)))
