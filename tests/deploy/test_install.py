"""`cmake --install`, and a user's project that finds the result."""

import os
import shutil
import subprocess

import pytest

from bench.jobs import ROOT
from bench.programs import build_folder


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation that has been moved since it was made."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build_folder(), "--prefix", folder / "before")
    return (folder / "before").rename(folder / "prefix")


def test_headers_keep_to_their_own_folder(prefix):
    assert os.listdir(prefix / "include") == ["bitlathe"]


def test_package_names_no_folder_of_the_build(prefix):
    files = list(prefix.glob("lib*/**/cmake/bitlathe/*"))
    assert files
    assert [file for file in files if str(ROOT) in file.read_text()] == []


def test_installed_programs_run_an_installed_example(prefix, tmp_path):
    assert "bitlathe-server" in run(prefix / "bin/bitlathe-server", "--version")
    program = prefix / "share/bitlathe/examples/raw10.py"
    arguments = ["run", program, "-i", "packed=uint8:[[0,1,2,255,228]]", "--engine", "jit", "--format", "hex"]
    assert "0x0000, 0x0005, 0x000a, 0x03ff" in run(prefix / "bin/bitlathe", *arguments, cwd=tmp_path, env={})


def test_installed_protocol_files_compile(prefix, tmp_path):
    folder = prefix / "share/bitlathe/proto"
    services = ["bitlathe/v1/service.proto", "inference/service.proto"]
    run("protoc", "-I", folder, "-o", tmp_path / "descriptors", *services)


def test_example_builds_with_gcc_and_without_llvm(prefix, server, tmp_path):
    source, build = (
        shutil.copytree(prefix / "share/bitlathe/examples/cpp", tmp_path / "source"),
        tmp_path / "build",
    )
    with (source / "decode_raw10.cc").open("a") as file:
        file.writelines(
            f"#include <bitlathe/{header.name}>\n" for header in prefix.glob("include/bitlathe/*.h")
        )
    # Taking the whole archive shows that no part of it lacks a library.
    with (source / "CMakeLists.txt").open("a") as file:
        file.write(
            "set_property(TARGET decode_raw10 PROPERTY LINK_LIBRARY_OVERRIDE WHOLE_ARCHIVE,bitlathe::client)"
        )
    run(
        "cmake",
        "-S",
        source,
        "-B",
        build,
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DCMAKE_CXX_COMPILER=g++",
    )
    commands = run("ninja", "-C", build, "--verbose")
    assert "--whole-archive" in commands
    assert "LLVM" not in commands
    assert run(build / "examples/decode_raw10", server) == "uint16[8]: 0 5 10 1023 256 256 256 256\n"
