"""The build step that compiles the .proto files into the package.

It makes descriptors, not `_pb2` modules, which would refuse any protobuf older than the one that built them.
"""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_DESCRIPTORS = "src/bitlathe/protocol.binpb"


class CompileProtocol(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        build_data["artifacts"].append(f"/{_DESCRIPTORS}")
        if (root / "PKG-INFO").exists():  # A source distribution has them already.
            return
        flags = ["--proto_path=.", "--include_imports", f"--descriptor_set_out={root / _DESCRIPTORS}"]
        command = [sys.executable, "-m", "grpc_tools.protoc", *flags, "bitlathe/v1/service.proto"]
        subprocess.run(command, cwd=root.parent.parent / "proto", check=True)
