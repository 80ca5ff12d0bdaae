"""Decoders from published packages, as they are, each with a few megabytes of seeded data."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Job = tuple[str, Callable[..., Any], tuple[Any, ...]]

_BYTES = 3 << 20


def jobs() -> Iterator[Job]:
    import gguf
    import numcodecs
    import pydicom
    from laspy.point.dims import ScaledArrayView, SubFieldView
    from pidng import packing
    from pydicom.pixels import processing, utils
    from wfdb.io import _signal

    rng = np.random.default_rng(0)
    data = rng.integers(0, 256, _BYTES, np.uint8)
    pixels = (data.view(np.uint16) >> 4).reshape(1024, -1)

    for kind, quant in gguf.quants._type_traits.items():
        quant.init_grid()
        # With bit 6 clear in every byte, no scale is NaN, whose bits depend on the machine.
        blocks = data[: _BYTES // quant.type_size * quant.type_size].reshape(-1, quant.type_size) & 0xBF
        yield f"gguf {kind.name}", quant.dequantize_blocks, (blocks,)
    for name, samples, size in [("212", 2, 3), ("310", 3, 4), ("311", 3, 4), ("24", 1, 3)]:
        yield f"wfdb {name}", _signal._blocks_to_samples, (data, _BYTES // size * samples, name)
    yield "pidng pack10", packing.pack10, (pixels,)
    yield "pidng pack12", packing.pack12, (pixels,)

    header = pydicom.Dataset()
    header.update({"PhotometricInterpretation": "MONOCHROME2", "BitsStored": 12, "PixelRepresentation": 0})
    header.update({"RescaleSlope": 1.5, "RescaleIntercept": -1024, "WindowCenter": 900, "WindowWidth": 700})
    yield "pydicom modality", processing.apply_modality_lut, (pixels, header)
    yield "pydicom windowing", processing.apply_windowing, (pixels, header)
    yield "pydicom colour", processing.convert_color_space, (data.reshape(1024, -1, 3), "YBR_FULL", "RGB")
    yield "pydicom unpack_bits", utils.unpack_bits, (data.tobytes(),)
    yield "laspy field", SubFieldView.masked_array, (SubFieldView(data, 0b111000),)
    yield "laspy scaled", ScaledArrayView.scaled_array, (ScaledArrayView(data.view(np.int32), 0.01, 5.0),)
    yield "numcodecs delta", numcodecs.Delta("i2").decode, (data.view(np.int16),)
    yield "numcodecs scale", numcodecs.FixedScaleOffset(1, 10, "f4", "i2").decode, (data.view(np.int16),)
    yield "numcodecs bits", numcodecs.PackBits().decode, (data & 0xF8,)
