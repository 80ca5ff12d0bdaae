"""An Arrow column with NaN wherever its validity bitmap has a zero."""

import numpy as np


def validity_mask(values, bitmap):
    valid = np.unpackbits(bitmap, count=len(values), bitorder="little").astype(bool)
    return np.where(valid, values, np.float32(np.nan))
