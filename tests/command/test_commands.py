"""The subcommands, their output and their exit statuses, in process and through a server."""

import json
import os
import subprocess

import numpy as np
import pytest

from bench.programs import built

SOURCE = '"""Größe."""\nimport numpy as np\n\ndef low(x):\n\treturn x & 15\n\ndef high(x):\n\treturn x >> 4\n'
GRAPHS = {
    "json": b"""{"inputs": [{"name": "x"}], "outputs": [{"node": "y"}], "nodes": [{"names": ["y"],
        "binary": {"op": "BINARY_OP_BITWISE_AND", "x": {"node": "x"}, "y": {"integer": 15}}}]}""",
    "textproto": b"""inputs {name: "x"} outputs {node: "y"}
        nodes {names: "y" binary {op: BINARY_OP_BITWISE_AND x {node: "x"} y {integer: 15}}}""",
}


@pytest.fixture(params=["in process", "server"])
def command(request, bitlathe):
    flags = ["--server", request.getfixturevalue("server")] if request.param == "server" else []
    return lambda *arguments, **options: bitlathe(*arguments, *flags, **options)


@pytest.mark.parametrize(
    ("value", "flags", "text"),
    [
        ("[[1,-20],[300,4]]", [], "y: int64[2, 2]\n[[  1, -20],\n [300,   4]]\n"),
        ("int8:[-1,2]", ["--format", "hex"], "y: int8[2]\n[0xff, 0x02]\n"),
        ("uint8:5", ["--format", "binary"], "y: uint8[]\n0b00000101\n"),
        ("float16:[0.1,2,nan,-inf]", [], "y: float16[4]\n[ 0.1,  2.0,  nan, -inf]\n"),
        (str(list(range(1001))), [], "y: int64[1001]\n[   0,    1,    2, ...,  998,  999, 1000]\n"),
        (str([7] * 1001), ["--all"], f"y: int64[1001]\n{[7] * 1001}\n"),
    ],
    ids=["decimal", "hex", "binary", "floats", "elided", "all"],
)
def test_printing(bitlathe, program, value, flags, text):
    assert bitlathe("run", program("f(x): return {'y': x}"), "-i", f"x={value}", *flags).stdout == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_program_files_and_entry_points(command, tmp_path, encoding, newline):
    path = tmp_path / "nibbles.py"
    path.write_text(SOURCE, encoding, newline=newline)
    assert command("run", path, "-i", "x=0x5A").stdout.endswith("\n5\n")
    assert command("run", f"{path}:low", "-i", "x=0x5A").stdout.endswith("\n10\n")


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_are_refused(command, tmp_path, encoding):
    (tmp_path / "p.py").write_text(SOURCE, encoding)
    assert "p.py:1: this is not UTF-8" in command("run", tmp_path / "p.py", "-i", "x=1", status=1).stderr


@pytest.mark.parametrize("form", GRAPHS)
def test_graph_files(command, tmp_path, form):
    path = tmp_path / f"graph.{form}"
    path.write_bytes(b"\xef\xbb\xbf" + GRAPHS[form].replace(b"\n", b"\r\n"))
    assert command("run", path, "-i", "x=uint8:[17,255]").stdout == "y: uint8[2]\n[ 1, 15]\n"
    path.write_bytes(GRAPHS[form].replace(b"binary", b"binery"))
    assert "binery" in command("run", path, "-i", "x=1", status=1).stderr


def test_a_binary_graph(command, tmp_path):
    (tmp_path / "graph.pb").write_bytes(b"\x0a\x03\x0a\x01x\x1a\x03\x12\x01x")
    assert command("run", tmp_path / "graph.pb", "-i", "x=4").stdout == "x: int64[]\n4\n"


def test_a_refusal_gives_the_place_and_the_cause(command, program):
    done = command("run", program("f(x): return x.reshape(-1, 5)"), "-i", "x=uint8[7]", status=1)
    assert "program.py:4:" in done.stderr and "reshape" in done.stderr and not done.stdout


@pytest.mark.parametrize(
    "arguments",
    [
        "",
        "fly",
        "run",
        "run p.py -i x",
        "run p.py -i x=",
        "run p.py -i =1",
        "run p.py --engine fast",
        "run p.py -o out.txt",
        "run p.py --keep",
        "run p.py --server unix:none --threads 1",
        "explain p.py --stage asm --graphviz",
        "bench p.py --transport shared",
        "list",
    ],
)
def test_wrong_usage(bitlathe, arguments):
    assert bitlathe(*arguments.split(), status=2).stderr


def test_failures_outside_the_program(bitlathe, identity, tmp_path):
    assert "absent.py: cannot read it" in bitlathe("run", tmp_path / "absent.py", status=1).stderr
    for address in [f"{tmp_path}/socket", "http://127.0.0.1:1"]:
        assert "is no address" in bitlathe("stats", "--server", address, status=1).stderr
    assert "cannot reach a server" in bitlathe("stats", "--server", f"unix:{tmp_path}/no", status=1).stderr
    for name in ["out.npy", "out.npz"]:
        assert name in bitlathe("run", identity, "-i", "x=1", "-o", tmp_path / "no" / name, status=1).stderr
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [built("bin/bitlathe"), "stats"], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode == 1 and b"No space" in done.stderr


def test_the_environment_names_a_server(bitlathe, identity, start_server):
    environment = os.environ | {"BITLATHE_SERVER": start_server("--engine", "interpreter")}
    bitlathe("run", identity, "-i", "x=1", env=environment)
    assert json.loads(bitlathe("stats", "--json", env=environment).stdout)["interpreter_runs"] == 1


def test_fortran_order_reaches_a_server(read, server, tmp_path):
    array = np.asfortranarray(np.arange(60).reshape(3, 4, 5))
    np.save(tmp_path / "x.npy", array)
    for transport in ["inline", "shared", "resident"]:
        assert np.array_equal(read(tmp_path / "x.npy", "--server", server, "--transport", transport), array)


def test_explain_before_the_code_generator(command, program):
    path = program("f(x, y): return ((x ^ 0) + y)[2:10:2]")

    def explain(*flags, inputs=("x=uint8[1000000000000]", "y=uint8[1]")):
        return command("explain", path, "-i", *inputs, "--stage", *flags).stdout

    assert "xor" in explain("graph") and "xor" not in explain("optimized")
    assert "xor" in explain("optimized", "--no-optimize")
    assert explain("optimized") == explain("optimized", inputs=("y=uint8[1]", "x=uint8[1000000000000]"))
    assert explain("optimized", "--graphviz").startswith("digraph")
    assert int(explain("rules").split()[0]) >= 1
    assert "4 of 1000000000000 elements" in explain("regions")


@pytest.mark.parametrize(("stage", "word"), [("loops", "kernel"), ("llvm", "define"), ("asm", "ret")])
def test_explain_kernels(command, program, stage, word):
    assert (
        word
        in command("explain", program("f(x): return x >> 1"), "-i", "x=uint8[999]", "--stage", stage).stdout
    )


def test_check(command, program):
    done = command("check", program("f(x): return {'root': np.sqrt(x)}"), "-i", "x=float32[100]")
    assert done.stdout == "root: float32[100] matches the interpreter\n"


def test_a_second_run_compiles_nothing(bitlathe, program, start_server):
    arguments = [
        program("f(x): return ~x"),
        "-i",
        "x=uint8[99]",
        "--engine",
        "jit",
        "--server",
        start_server(),
    ]
    assert "cache miss\nkernels: 1 compiled" in bitlathe("run", *arguments, "-v").stderr
    assert (
        "cache hit\nkernels: 0 compiled, 1 from the memory cache" in bitlathe("run", *arguments, "-v").stderr
    )
    stats = json.loads(bitlathe("stats", "--json", *arguments[-2:]).stdout)
    assert (stats["kernel_compiles"], stats["kernel_memory_cache_hits"], stats["kernel_disk_cache_hits"]) == (
        1,
        1,
        0,
    )


def bench(bitlathe, program, *flags):
    arguments = [program("f(x): return x[::2] + 1"), "-i", "x=uint16[100]", "--seconds", 0, "--json"]
    figures = json.loads(bitlathe("bench", *arguments, *flags).stdout)
    assert min(figures[name] for name in ["first_s", "warm_s", "run_s"]) > 0
    assert figures["compile_s"] > 0 or not figures["cold"]
    assert (figures["engine"], figures["input_bytes"], figures["output_bytes"]) == ("jit", 200, 100)
    return figures


@pytest.mark.parametrize("engine", ["auto", "jit"])
def test_bench_in_process(bitlathe, program, engine):
    assert bench(bitlathe, program, "--engine", engine)["cold"]


@pytest.mark.parametrize("transport", ["inline", "shared", "resident"])
def test_bench_through_a_server(bitlathe, program, start_server, transport):
    server = start_server()
    flags = ["--server", server, "--transport", transport, "--stream"]
    figures = bench(bitlathe, program, *flags)
    assert figures["transport"] == transport and figures["cold"]
    assert figures["empty_call_s"] > 0 and figures["streamed_s"] > 0
    assert not bench(bitlathe, program, *flags)["cold"]
    assert json.loads(bitlathe("stats", "--json", "--server", server).stdout)["resident_tensors"] == 0


def test_shared_memory_falls_back_to_inline(bitlathe, program, start_server):
    flags = ["--server", start_server("--max-shared-bytes", 0), "--transport", "shared"]
    assert bench(bitlathe, program, *flags)["transport"] == "inline"
