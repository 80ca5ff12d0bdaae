"""The C++ example, and the request that the protocol page gives to grpcurl."""

import json
import re
import subprocess

from google.protobuf import json_format

from bench.jobs import ROOT
from bench.programs import built


def test_the_cpp_example_runs_and_links_no_llvm(service):
    example = built("examples/decode_raw10")
    printed = subprocess.check_output([example, service.tcp_address], text=True)
    assert printed == "uint16[8]: 0 5 10 1023 256 256 256 256\n"
    libraries = subprocess.check_output(["ldd", example], text=True)
    assert "grpc" in libraries and "LLVM" not in libraries


def test_the_grpcurl_request_gives_the_outputs_shown(service):
    page = (ROOT / "docs/protocol.md").read_text()
    request = json.loads(re.search(r"grpcurl -plaintext -d '(.*?)'", page, re.DOTALL)[1])
    shown = json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1])
    message = json_format.ParseDict(request, service.message("ExecuteRequest")())
    reply = service.Execute(program=message.program, inputs=message.inputs)
    assert json_format.MessageToDict(reply)["outputs"] == shown
