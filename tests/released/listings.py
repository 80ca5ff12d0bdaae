"""What this build offers, one fact on each line, to compare with the records beside this file.

`python -m tests.released.listings RELEASE` appends the facts that the records lack.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from google.protobuf.descriptor_pb2 import FieldDescriptorProto

from bench.programs import built
from tests.access.harness import fetch, metrics_url
from tests.server.harness import SERVICE, Server, function, inline

HERE = Path(__file__).parent


def short(descriptor):
    return descriptor.full_name.removeprefix("bitlathe.v1.")


def field_fact(field):
    kind = field.message_type or field.enum_type
    words = [short(kind) if kind else FieldDescriptorProto.Type.Name(field.type)[len("TYPE_") :].lower()]
    if field.is_repeated:
        words.insert(0, "repeated")
    elif oneof := field.containing_oneof:
        words.insert(0, "optional" if oneof.name == f"_{field.name}" else f"oneof({oneof.name})")
    if field.json_name != field.name:
        words.append(f"json({field.json_name})")
    return f"field {short(field)} = {field.number} {' '.join(words)}"


def type_facts(messages, enums):
    for enum in enums:
        yield from (f"enum {short(enum)}.{value.name} = {value.number}" for value in enum.values)
    for message in messages:
        yield f"message {short(message)}"
        yield from map(field_fact, message.fields)
        yield from type_facts(message.nested_types, message.enum_types)


def file_facts(file):
    for service in file.services_by_name.values():
        for method in service.methods:
            request = "stream " * method.client_streaming + short(method.input_type)
            response = "stream " * method.server_streaming + short(method.output_type)
            yield f"rpc {method.full_name}({request}) returns ({response})"
    yield from type_facts(file.message_types_by_name.values(), file.enum_types_by_name.values())
    for dependency in file.dependencies:
        yield from file_facts(dependency)


def protocol(server):
    return file_facts(server.pool.FindServiceByName(SERVICE).file)


def printed(program, *arguments):
    env = {name: value for name, value in os.environ.items() if not name.startswith("BITLATHE_")}
    return subprocess.check_output([built(f"bin/{program}"), *arguments], text=True, env=env, timeout=600)


def flag_facts(*command):
    text, prefix = printed(*command, "--help"), " ".join(command)
    for names, value in re.findall(r"^  (-\S+)(?: (?!Excludes:|Needs:)(\S+(?: \.\.\.)?))?", text, re.M):
        for name in names.split(","):
            yield f"{prefix} {name}{' VALUE' if value else ''}"
            if value.endswith("..."):
                yield f"{prefix} {name} may be repeated"
            for choices in re.findall(r"\{(.*)\}", value):
                yield from (f"{prefix} {name} {choice}" for choice in choices.split(","))
    for subcommand in re.findall(r"^  (\w\S*)", text.partition("\nSubcommands:\n")[2], re.M):
        yield from flag_facts(*command, subcommand)


def flags(_server):
    return [*flag_facts("bitlathe-server"), *flag_facts("bitlathe")]


def json_keys(server):
    remote = "--server", f"unix:{server.path}"
    bench = "bench", HERE / "models/0.1/nibbles.py", "-i", "packed=uint8[4]", "--seconds", "0.01"
    commands = {
        "bench": bench,
        "bench --server --stream": (*bench, *remote, "--stream"),
        "stats": ("stats", *remote),
    }
    kinds = {bool: "boolean", int: "number", float: "number", str: "string"}
    for name, arguments in commands.items():
        for key, value in json.loads(printed("bitlathe", *arguments, "--json")).items():
            yield f"{name}: {key} {kinds[type(value)]}"


def metrics(server):
    # Some appear only after a request.
    server.Execute(program=function("f(x): return x + 1"), inputs=inline(x=np.uint8([1])))
    # Not by Prometheus's Python parser, which would put back a counter's lost `_total`.
    for family in fetch(metrics_url(server.log.read_text())).split("# TYPE ")[1:]:
        heading, *lines = family.splitlines()
        for line in lines:
            # The rest, `exposer_*`, are the HTTP library's own.
            if sample := re.match(r"((?:bitlathe|process)_\w+)(.*)", line):
                labels = ",".join(sorted(re.findall(r'(\w+)="', sample[2])))
                yield f"{heading.split()[1]} {sample[1]}{{{labels}}}"


LISTINGS = {"protocol.txt": protocol, "flags.txt": flags, "json_keys.txt": json_keys, "metrics.txt": metrics}


def offered(record):
    with Server("--metrics-listen", "127.0.0.1:0") as server:
        return list(dict.fromkeys(LISTINGS[record](server)))


def recorded(record):
    return [line for line in (HERE / record).read_text().splitlines() if line and not line.startswith("#")]


def extend(release):
    for record in LISTINGS:
        known = set(recorded(record))
        if new := [fact for fact in offered(record) if fact not in known]:
            with (HERE / record).open("a") as file:
                print(f"\n# {release}", *new, sep="\n", file=file)
        print(f"{record}: {len(new)} added")


if __name__ == "__main__":
    [release] = sys.argv[1:]
    extend(release)
