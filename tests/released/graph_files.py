"""The files of a saved graph.

`python -m tests.released.graph_files FILE.textproto` writes its .pb, .json and .bits. The bits come from the
file's `#>` comments, which are plain NumPy and give a value to each input and output.
"""

import json
import re
import sys
from pathlib import Path

import numpy as np
from google.protobuf import json_format, text_format

from tests.differential import bl_model
from tests.server.harness import Server


def described(array):
    dtype = "bfloat16" if array.dtype.kind == "V" else array.dtype.name  # NumPy's files call it |V2.
    return f"{dtype}[{','.join(map(str, array.shape))}] {array.tobytes().hex()}"


def read_bits(path, role):
    """The inputs or the outputs, each by name and as `described` gives it."""
    return dict(re.findall(rf"^{role} (\S+) (.*)$", path.with_suffix(".bits").read_text(), re.M))


def as_json(graph):
    """With a line for each node."""
    lists = [
        f'"{key}": [\n' + ",\n".join(map(json.dumps, items)) + "\n]"
        for key, items in json_format.MessageToDict(graph).items()
    ]
    return "{" + ",\n".join(lists) + "}\n"


def write_other_forms(path):
    text, values = path.read_text(), {"np": np, "bl": bl_model}
    with Server() as server:  # For the schema alone.
        graph = text_format.Parse(text, server.message("Graph")())
    exec("\n".join(re.findall(r"#> (.*)", text)), values)
    ports = [("input", port.name, port.name) for port in graph.inputs]
    ports += [("output", port.name or port.node, port.node) for port in graph.outputs]
    bits = "".join(f"{role} {name} {described(np.asarray(values[node]))}\n" for role, name, node in ports)
    forms = {".pb": graph.SerializeToString(), ".json": as_json(graph).encode(), ".bits": bits.encode()}
    for suffix, content in forms.items():
        with path.with_suffix(suffix).open("xb") as file:  # Never over what a release saved.
            file.write(content)


if __name__ == "__main__":
    [name] = sys.argv[1:]
    write_other_forms(Path(name))
