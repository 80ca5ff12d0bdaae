"""`bitlathe export`, and the files that it writes, in the hands of a C compiler."""

import os
import re
import subprocess

import onnx.parser
import pytest

from bench.jobs import ROOT
from tests.export import harness

RAW10 = ["export", ROOT / "examples/raw10.py", "-i", "packed=uint8[-1,-1]"]
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.mark.parametrize(
    ("machine", "flags"),
    [(harness.HOST, []), (harness.ARM, ["--target", "aarch64"]), (harness.OLD_X86, ["--target", "x86_64"])],
    ids=["host", "aarch64", "x86_64"],
)
def test_the_c_example(bitlathe, tmp_path, machine, flags):
    folder = tmp_path / "new/raw10"
    assert bitlathe(*RAW10, "-o", folder, *flags).stdout.split() == [
        f"{folder}/raw10.h",
        f"{folder}/libraw10.a",
    ]
    example, program = ROOT / "examples/c/decode_raw10.c", tmp_path / "decode"
    output_of(
        *machine.compiler,
        "-std=c99",
        "-O2",
        *STRICT,
        f"-I{folder}",
        example,
        folder / "libraw10.a",
        "-o",
        program,
    )
    assert output_of(*machine.emulator, program).count(": 0 wrong pixels") == 5


def test_the_library_defines_three_symbols_and_needs_none(bitlathe, tmp_path):
    bitlathe(*RAW10, "-o", tmp_path)
    symbols = re.findall(r"^\w* +(\w) (\S+)$", output_of("nm", tmp_path / "libraw10.a"), re.M)
    assert {kind for kind, _ in symbols} <= set("Ttr")
    assert [name for kind, name in symbols if kind == "T"] == ["raw10", "raw10_measure", "raw10_part"]
    output_of(
        "cc", "-shared", "-nostdlib", "-Wl,--whole-archive,--no-undefined,-ztext", "libraw10.a", cwd=tmp_path
    )


THREADS = """
#include <cstdio>
#include <thread>
#include <vector>
#include "raw10.h"
#include "other.h"

int main() {
  const int rows = 301, bytes = 505, parts = 4;
  std::vector<uint8_t> packed(rows * bytes);
  for (size_t i = 0; i < packed.size(); ++i) packed[i] = static_cast<uint8_t>(i * i >> 3);
  std::vector<uint16_t> whole(rows * bytes / 5 * 4), shared(whole.size());
  if (raw10(packed.data(), whole.data(), rows, bytes, nullptr) != BITLATHE_OK) return 1;
  const auto run = [&](int stage, int part) {
    return other_part(packed.data(), shared.data(), rows, bytes, nullptr, stage, part, parts);
  };
  for (int stage = 0; stage < OTHER_STAGES; ++stage) {
    std::vector<std::jthread> threads;
    for (int part = 0; part < parts; ++part) threads.emplace_back(run, stage, part);
  }
  std::printf("%d %d %d %d", whole == shared, run(0, parts), run(0, -1), run(OTHER_STAGES, 0));
}
"""


def test_two_exports_in_one_program_with_threads(bitlathe, tmp_path):
    bitlathe(*RAW10, "-o", tmp_path)
    bitlathe(*RAW10, "-o", tmp_path, "--name", "other")
    (tmp_path / "main.cc").write_text(THREADS)
    output_of("g++", "-std=c++20", "-pthread", *STRICT, "main.cc", "libraw10.a", "libother.a", cwd=tmp_path)
    assert output_of(tmp_path / "a.out") == "1 3 3 3"


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("int", "int_kernel"),
        ("pow", "pow_kernel"),
        ("main", "main_kernel"),
        ("NULL", "NULL_kernel"),
        ("../3 d*/", "kernel_3_d"),
        ("größe", "gr_e"),
        ("名", "kernel"),
    ],
)
def test_names_are_made_fit_for_c(bitlathe, tmp_path, name, function):
    outputs = ["*/ int x; /*", "a b", "a_b", "a??/", "\\", "line\nbreak \u202e", "errno"]
    source = tmp_path / "program.py"
    source.write_text(
        f"def f(double, scratch):\n    return {{name: double + scratch for name in {outputs!r}}}\n"
    )
    bitlathe(
        "export", source, "double=uint8[-1]", "scratch=uint8[int]", "-o", tmp_path / "out", "--name", name
    )
    assert sorted(os.listdir(tmp_path / "out")) == sorted([f"{function}.h", f"lib{function}.a"])
    header = tmp_path / f"out/{function}.h"
    assert header.read_bytes().isascii()
    for language in (["cc", "-xc", "-std=c99"], ["g++", "-xc++"]):
        output_of(*language, *STRICT, "-fsyntax-only", "-include", "math.h", "-include", "errno.h", header)
    assert "int x" not in output_of("cc", "-E", header)


def test_the_function_is_named_after_the_entry_point_or_the_file(bitlathe, tmp_path):
    (tmp_path / "two.py").write_text("def first(x):\n    return ~x\n\ndef second(x):\n    return -x\n")
    model = '<ir_version: 8, opset_import: ["" : 18]> g (uint8[N] x) => (uint8[N] y) { y = BitwiseNot(x) }'
    onnx.save(onnx.parser.parse_model(model), tmp_path / "model-v2.onnx")
    for program, function in [("two.py", "second"), ("two.py:first", "first"), ("model-v2.onnx", "model_v2")]:
        assert f"{function}.h" in bitlathe("export", program, "x=uint8[-1]", "-o", ".", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["packed=frame.npy"], "packed=frame.npy: export takes a layout and no data"),
        (["packed=uint9[-1,-1]"], "'uint9' is not a type"),
        (["packed=uint8[-2,5]"], "'-2' is not an extent"),
        (["packed=uint8[-1,2401]"], "raw10.py:7:14: cannot reshape"),
        (["pixels=uint8[-1,-1]"], "raw10 has no input 'pixels'"),
        (
            ["packed=uint8[4,5]", "--target", "aarch64", "--cpu", "x86-64-v3"],
            "'x86-64-v3' is no CPU of aarch64",
        ),
    ],
)
def test_a_refusal_writes_nothing(bitlathe, tmp_path, arguments, message):
    assert message in bitlathe(*RAW10[:2], *arguments, "-o", tmp_path / "out", status=1).stderr
    assert not list(tmp_path.iterdir())


def test_a_server_in_the_environment_is_not_used(bitlathe, tmp_path):
    bitlathe(*RAW10, "-o", tmp_path, env=os.environ | {"BITLATHE_SERVER": f"unix:{tmp_path}/absent"})


@pytest.mark.parametrize("engine", ["auto", "jit"])
def test_a_foreign_processor_is_exported_and_explained_but_not_run(bitlathe, tmp_path, engine):
    cpu = "neoverse-v2" if harness.HOST.architecture == "x86_64" else "x86-64-v4"
    program = [RAW10[1], "packed=uint8[4,40]", "--cpu", cpu]
    bitlathe("export", *program, "-o", tmp_path)
    bitlathe("explain", *program, "--stage", "asm")
    assert "cannot run code for the CPU" in bitlathe("run", *program, "--engine", engine, status=1).stderr
