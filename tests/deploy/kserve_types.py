"""Checks the ServingRuntime against the types of KServe's SDK, which are generated from its schema.

The argument is the SDK's `models` folder. Its source is read, since importing it needs all of KServe's
dependencies. The Kubernetes types within are checked by test_schemas.py.
"""

import ast
import sys
from pathlib import Path

from tests.deploy.manifests import resources

PLAIN = {"bool": bool, "int": int, "str": str, "dict(str, str)": dict}


def read_types(folder):
    """For each class, the type of each field."""
    types = {}
    for path in folder.glob("v1alpha1_*.py"):
        (definition,) = (node for node in ast.parse(path.read_text()).body if isinstance(node, ast.ClassDef))
        assignments = (node for node in definition.body if isinstance(node, ast.Assign))
        tables = {node.targets[0].id: ast.literal_eval(node.value) for node in assignments}
        types[definition.name] = {
            key: tables["openapi_types"][field] for field, key in tables["attribute_map"].items()
        }
    return types


def check(value, type_name, types):
    if type_name.startswith("list["):
        assert isinstance(value, list), value
        for item in value:
            check(item, type_name[5:-1], types)
    elif type_name in PLAIN:
        assert isinstance(value, PLAIN[type_name]), f"{value!r} is not {type_name}"
    elif type_name.startswith("V1alpha1"):
        for key, item in value.items():
            assert key in types[type_name], f"{type_name} has no field {key}"
            check(item, types[type_name][key], types)


if __name__ == "__main__":
    check(resources("kserve.yaml")[0], "V1alpha1ServingRuntime", read_types(Path(sys.argv[1])))
    print("kserve.yaml is a valid ServingRuntime")
