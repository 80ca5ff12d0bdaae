"""The package shows what its page documents, and nothing else."""

import ast
import builtins
import graphlib
import pickle
import pkgutil
import re
import subprocess
from pathlib import Path

import cloudpickle
import numpy as np
import pytest

import bitlathe
from bench.jobs import ROOT
from bench.programs import built


def public(thing):
    return {name for name in dir(thing) if not name.startswith("_")}


def test_the_package_shows_only_what_is_documented():
    page, operations = ((ROOT / "docs" / name).read_text() for name in ("python.md", "operations.md"))
    documented = {
        *re.findall(r"`bitlathe\.([A-Za-z]\w*)", page),
        *re.findall(r"^\| `(\w+(?:Error|Warning))` \|", page, re.MULTILINE),
        *re.findall(r"`bl\.(\w+)", operations),
    }
    assert public(bitlathe) == documented
    assert [module.name for module in pkgutil.iter_modules(bitlathe.__path__)] == ["_internal"]


def test_objects_show_only_what_is_documented(client):
    page = (ROOT / "docs/python.md").read_text()
    for name, thing in {
        "client": client,
        "jitted": client.jit(np.invert),
        "resident": client.put([1]),
    }.items():
        assert public(thing) == set(re.findall(rf"`(?:await )?{name}\.(\w+)", page))


def test_a_star_import_hides_no_built_in():
    scope = {}
    exec("from bitlathe import *", scope)
    assert scope.keys() - {"__builtins__"} == public(bitlathe) - {"slice"}
    assert not scope.keys() & public(builtins)


def test_names_report_the_package_as_their_module():
    assert {getattr(bitlathe, name).__module__ for name in public(bitlathe) - {"bfloat16"}} == {"bitlathe"}
    assert bitlathe.bfloat16.__module__ == "ml_dtypes"


@pytest.mark.parametrize("pickler", [pickle, cloudpickle])
def test_pickles_name_no_private_module(server_client, pickler):
    client = server_client
    jitted = client.jit(bitlathe.count_ones)
    things = [bitlathe.BusyError("no room"), bitlathe.jit, bitlathe.default_client(), client, client.put([7])]
    data = pickler.dumps([*things, jitted])
    assert b"_internal" not in data
    error, jit, default, first, resident, jitted = pickle.loads(data)
    assert (type(error), str(error)) == (bitlathe.BusyError, "no room")
    assert jit is bitlathe.jit and default is bitlathe.default_client()
    assert first is pickle.loads(pickler.dumps(client))
    assert {resident} == {things[-1]} and jitted(resident).tolist() == [3]


@pytest.mark.parametrize(
    ("name", "advice"),
    [("Client", "bitlathe.connect"), ("Jitted", "bitlathe.jit"), ("Resident", "client.put")],
)
def test_a_class_says_what_to_call_instead(name, advice):
    with pytest.raises(TypeError, match=advice):
        getattr(bitlathe, name)("anything", timeout=1)


def test_the_version_is_the_servers():
    assert (
        bitlathe.__version__
        in subprocess.check_output([built("bin/bitlathe-server"), "--version"], text=True).split()
    )


def test_no_module_imports_itself_by_way_of_others():
    """Those that are imported inside a function, or only for the type checker, count too."""
    root = Path(bitlathe.__file__).parent
    files = {
        ".".join(file.relative_to(root.parent).with_suffix("").parts): file for file in root.rglob("*.py")
    }
    imports = {
        name: {
            candidate
            for node in ast.walk(ast.parse(file.read_text()))
            if isinstance(node, ast.ImportFrom)
            for candidate in (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))
            if candidate in files
        }
        for name, file in files.items()
    }
    assert sum(map(len, imports.values())) > len(files)
    graphlib.TopologicalSorter(imports).prepare()
