"""Functions of published packages, wrapped as they are, give the plain call's results."""

import copy

import gguf
import numcodecs
import numpy as np
import pydicom
import pytest
from laspy.point import packing as las_packing
from laspy.point.dims import ScaledArrayView, SubFieldView
from pidng import packing as dng_packing
from pydicom.pixels import processing, utils
from wfdb import Record
from wfdb.io import _signal

from tests.python.checks import quietly, random_bytes, runs_of

BYTES = random_bytes(1200)
PIXELS = random_bytes(6, 168).view(np.uint16) >> 4
REALS = np.random.default_rng(0).normal(size=(4, 256)).astype(np.float32)
QUANTS = gguf.quants._type_traits


def dataset(**elements):
    result = pydicom.Dataset()
    result.update({"PhotometricInterpretation": "MONOCHROME2", "BitsStored": 12, "PixelRepresentation": 0})
    result.update(elements)
    return result


def recording():
    signal = PIXELS.T.astype(np.int16) - 2048
    return Record(d_signal=signal, n_sig=6, fmt=["212"] * 6, adc_gain=[200.0] * 6, baseline=[3] * 6)


def encoded(codec, array):
    return (codec.encode, array), (codec.decode, codec.encode(array))


CALLS = [
    *((_signal._blocks_to_samples, BYTES, count, name) for name, count in [("212", 800), ("310", 900)]),
    *((_signal._blocks_to_samples, BYTES, count, name) for name, count in [("311", 900), ("24", 400)]),
    (_signal._blocks_to_samples, BYTES[:-1], 799, "212"),
    (_signal.est_res, REALS.T.astype(np.float64)),
    (Record.dac, recording()),
    (processing.apply_modality_lut, PIXELS, dataset(RescaleSlope=1.5, RescaleIntercept=-1024)),
    (processing.apply_windowing, PIXELS, dataset(WindowCenter=900, WindowWidth=700)),
    (processing.apply_voi_lut, PIXELS, dataset(WindowCenter=9, WindowWidth=70, VOILUTFunction="SIGMOID")),
    (processing.apply_presentation_lut, PIXELS, dataset(PresentationLUTShape="INVERSE")),
    (processing.convert_color_space, BYTES.reshape(20, 20, 3), "RGB", "YBR_FULL"),
    (processing.convert_color_space, BYTES.reshape(20, 20, 3), "YBR_FULL", "RGB"),
    (utils.pack_bits, BYTES & 1),
    (utils.unpack_bits, BYTES.tobytes()),
    (utils.expand_ybr422, BYTES.tobytes(), 8),
    *(
        (gguf.quantize, REALS, getattr(gguf.GGMLQuantizationType, it))
        for it in ("Q4_0", "Q5_1", "Q8_0", "BF16")
    ),
    (gguf.quantize, REALS, gguf.GGMLQuantizationType.TQ1_0),
    (las_packing.least_significant_bit_set, 0b11000),
    (SubFieldView.masked_array, SubFieldView(BYTES, 0b111000)),
    (SubFieldView.__setitem__, SubFieldView(BYTES.copy(), 0b111000), slice(None), BYTES & 7),
    (ScaledArrayView.scaled_array, ScaledArrayView(BYTES.view(np.int32), 0.01, 5.0)),
    *encoded(numcodecs.Delta("i2"), BYTES.view(np.int16)),
    *encoded(numcodecs.FixedScaleOffset(1, 10, "f4", "i2"), REALS),
    *encoded(numcodecs.Quantize(2, "f4"), REALS),
    *encoded(numcodecs.BitRound(7), REALS),
    *encoded(numcodecs.PackBits(), BYTES[:99] > 99),
    *encoded(numcodecs.AsType("i2", "u1"), BYTES),
    *encoded(numcodecs.Shuffle(4), BYTES),
    (dng_packing.pack10, PIXELS),
    (dng_packing.pack12, PIXELS),
]


def contents(value):
    if isinstance(value, np.ndarray | np.generic):
        return type(value), value.dtype, value.shape, value.tobytes()
    if isinstance(value, list | tuple):
        return list(map(contents, value))
    return (
        contents(value.array)
        if isinstance(value, SubFieldView | ScaledArrayView)
        else repr(value).split(" at ")[0]
    )


@pytest.mark.parametrize("engine", [None, "interpreter"])
@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0].__qualname__)
def test_as_the_plain_call(client, call, engine):
    function, *given = call
    jitted = client.jit(function, engine=engine)
    for _ in range(2):
        ours, plain = copy.deepcopy(given), copy.deepcopy(given)
        with quietly():
            assert contents(jitted(*ours)) == contents(function(*plain))
        assert contents(ours) == contents(plain)


def without_nan_bits(array):
    return contents(np.where(np.isnan(array), np.nan, array))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", QUANTS, ids=lambda kind: kind.name)
def test_every_gguf_dequantiser_compiles_whole(embedded_client, kind, monkeypatch):
    quant = QUANTS[kind]
    monkeypatch.setattr(quant, "grid", None)  # It is built in the first call.
    rows = random_bytes(32, 2 * quant.type_size)
    whole = embedded_client.jit(gguf.dequantize, strict=True)(rows, kind)
    assert without_nan_bits(whole) == without_nan_bits(gguf.dequantize(rows, kind))

    jitted, blocks = (
        embedded_client.jit(quant.dequantize_blocks, strict=True, engine="jit"),
        rows.reshape(64, -1),
    )
    jitted(~blocks)
    with runs_of(quant.dequantize_blocks) as runs:
        replayed = jitted(blocks)
    assert without_nan_bits(replayed) == without_nan_bits(quant.dequantize_blocks(blocks))
    assert not runs
