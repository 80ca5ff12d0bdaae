"""Every example exports with open extents, and gives NumPy's bits natively and under emulators."""

import re

import numpy as np
import pytest

from bench import jobs
from tests.export import bochs, harness

OPEN_LAYOUTS = {
    "binarize": {"embeddings": "float32[-1,-1]"},
    "cloud_mask": {"band": "uint16[-1,-1]", "qa": "uint16[-1,-1]"},
    "crop_flip": {"image": "uint8[-1,-1,3]"},
    "genotypes": {"bed": "uint8[-1,-1]"},
    "gptq_int4": {"words": "int32[-1,-1]", "zero": "int32[-1]", "scale": "float32[-1]"},
    "hamming": {"codes": "uint8[-1,-1]", "query": "uint8[-1]"},
    "life": {"board": "uint64[-1,-1]"},
    "morton": {"points": "uint16[-1,2]"},
    "pcm24": {"data": "uint8[-1]"},
    "q4_0": {"blocks": "uint8[-1,18]"},
    "raw10": {"packed": "uint8[-1,-1]"},
    "raw12_bayer": {"packed": "uint8[-1,-1]"},
    "space_to_depth": {"x": "float32[1,3,-1,-1]"},
    "splitmix64": {"keys": "uint64[-1]"},
    # The further formats.
    "big_endian12": {"data": "uint8[-1]"},
    "byte_planes": {"values": "float32[-1]"},
    "frame_statistics": {"frame": "uint16[-1,-1]"},
    "internet_checksum": {"data": "uint8[-1]"},
    "mxfp4": {"blocks": "uint8[-1,17]"},
    "nf4": {"packed": "uint8[32*blocks]", "absmax": "float32[blocks]"},
    "q4_k": {"blocks": "uint8[-1,144]"},
    "q5_0": {"blocks": "uint8[-1,22]"},
    "q8_0": {"blocks": "uint8[-1,34]"},
    "raw14": {"packed": "uint8[-1,-1]"},
    "rgb565": {"pixels": "uint16[-1,-1]"},
    "rotate16": {"image": "uint16[-1,-1]"},
    "v210": {"words": "uint32[-1,-1]"},
    "validity_mask": {"values": "float32[8*size]", "bitmap": "uint8[size]"},
    "yuyv_to_i420": {"frame": "uint8[-1,-1]"},
    "zigzag_delta": {"codes": "uint16[-1,-1]", "first": "int32[-1]"},
}
FURTHER_MACHINES = [harness.ARM_DOTPROD, harness.ARM_SVE2, harness.OLD_X86]
FURTHER_MACHINES += [bochs.AVX512] if harness.HOST.architecture == "x86_64" else []
MACHINES = [harness.HOST, harness.ARM, *(pytest.param(m, marks=pytest.mark.long) for m in FURTHER_MACHINES)]
SIZES_OF_EACH = 16


def cropped(header, arrays, rng):
    """The arrays at smaller extents, which the header says that it accepts."""
    extents = {}
    for (name, rule), size in zip(header.accepted.items(), header.extents_of(arrays), strict=True):
        if rule.startswith("equal to "):
            extents[name] = extents[rule.split()[-1]]
            continue
        least, _, period, *_ = [*map(int, re.findall(r"\d+", rule)), 1]
        steps = min(rng.choice([3, 20, 100 if len(header.accepted) > 1 else 600]), (size - least) // period)
        extents[name] = least + period * int(rng.integers(steps + 1))
    return {
        name: arrays[name][tuple(slice(eval(extent, extents)) for extent in shape)].copy()
        for name, shape in header.inputs.items()
    }


def test_no_example_is_left_out():
    assert sorted(OPEN_LAYOUTS) == sorted(jobs.WORKLOADS + jobs.FORMATS)


@pytest.fixture(scope="module", params=MACHINES, ids=str)
def results(request, tmp_path_factory):
    """Every call on one machine, with its result."""
    new_batch = bochs.Batch if request.param == bochs.AVX512 else harness.Batch
    calls, rng = [], np.random.default_rng(0)
    with new_batch(request.param, tmp_path_factory.mktemp("exports")) as batch:
        for name, layouts in OPEN_LAYOUTS.items():
            header, whole = batch.add(name, jobs.path(name).read_text(), layouts), jobs.inputs(name, "cache")
            for turn in range(SIZES_OF_EACH):
                calls.append(harness.Call(header, cropped(header, whole, rng), turn % 4, turn % 3 == 0))
        return list(zip(calls, batch.call_each(calls), strict=True))


@pytest.mark.parametrize("name", OPEN_LAYOUTS)
def test_example_at_many_sizes(results, name):
    compared = 0
    for (header, arrays, _, _), (status, outputs) in results:
        if header.name != name:
            continue
        assert "It calls no other library." in header.text
        try:
            wanted = jobs.expected(name, arrays)
        except ValueError:
            assert status == harness.BAD_EXTENT
            continue
        assert status == harness.OK and jobs.identical(outputs, wanted), header.extents_of(arrays)
        compared += 1
    assert compared > SIZES_OF_EACH / 2
