"""Features that could take a chosen one's place."""

import numpy as np

from fsbench.advice.procedure import Choice
from fsbench.data.information import Information

SHARED = 0.4
"""The share of their information that two features must have in common. Of two normal ones, that
takes a correlation of about 0.9."""
MOST_FEATURES = 20


def stand_ins(choice: Choice, tolerance: float) -> dict[int, int]:
    """For the leading features, one outside the subset that is much the same and scores as well."""
    landscape, mask = choice.landscape, choice.mask
    others = np.setdiff1d(landscape.free, np.flatnonzero(mask))
    if not (len(others) and mask.any()):
        return {}
    information, found = Information(landscape.data), {}
    (score,) = landscape.criterion(mask[None])
    for feature in choice.order[: min(MOST_FEATURES, int(mask.sum()))].tolist():
        entropy = information.entropy
        shared = information.shared_with(feature) / np.maximum(entropy, entropy[feature]).clip(1e-9)
        twin = int(others[shared[others].argmax()])
        if shared[twin] >= SHARED:
            swapped = mask.copy()
            swapped[[feature, twin]] = False, True
            loss = landscape.sign * (score - landscape.criterion(swapped[None])[0])
            if loss <= tolerance:
                found[feature] = twin
    return found
