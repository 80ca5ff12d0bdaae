import numpy as np
import pytest

from tests.onnx.models import DTYPES
from tests.server.harness import Server, inline


@pytest.fixture(scope="package")
def run():
    """Runs a model, or its bytes, as compiled code on one shared server. Gives the outputs in order."""
    with Server("--engine", "jit") as server:
        names = server.pool.FindEnumTypeByName("bitlathe.v1.DataType").values_by_name
        dtypes = {names[f"DATA_TYPE_{dtype.name.upper()}"].number: dtype for dtype in DTYPES}

        def execute(model, /, **inputs):
            content = model if isinstance(model, bytes) else model.SerializeToString()
            reply = server.Execute(program={"onnx": content}, inputs=inline(**inputs))
            tensors = [output.tensor for output in reply.outputs]
            return [np.frombuffer(t.data, dtypes[t.dtype]).reshape(t.shape) for t in tensors]

        yield execute
