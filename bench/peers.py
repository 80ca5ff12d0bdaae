"""Times the peers. Each lives in a process of its own, since their thread pools get in each other's way."""

import ast
import importlib.util
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bench import jobs

# By the name of each one's package.
TITLES = {"numpy": "NumPy", "jax": "XLA", "torch": "torch.compile", "numba": "Numba"}

Call = Callable[[], Any]


@dataclass
class Timing:
    first_s: float  # The first call, with any compile.
    warm_s: float  # The median of later calls.
    exact: bool  # Whether the bits are NumPy's.


class _ForJax(ast.NodeTransformer):
    """Makes the changes that JAX asks of a NumPy program."""

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        self.generic_visit(node)
        target = node.targets[0]
        if not isinstance(target, ast.Subscript):
            return node
        array = ast.unparse(target.value)
        window = ast.unparse(target).removeprefix(array)
        return ast.parse(f"{array} = {array}.at{window}.set({ast.unparse(node.value)})").body[0]

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, int) and node.value >= 1 << 63:
            return ast.parse(f"np.uint64({node.value})", mode="eval").body
        return node


def _numpy(name: str, arrays: list[np.ndarray], _: np.ndarray) -> Call:
    function = jobs.load(jobs.path(name))
    # A view does no work, and the others write their outputs.
    return lambda: [np.require(output, requirements="C") for output in jobs.as_list(function(*arrays))]


def _jax(name: str, arrays: list[np.ndarray], _: np.ndarray) -> Call:
    import jax

    jax.config.update("jax_enable_x64", True)
    source = ast.unparse(_ForJax().visit(ast.parse(jobs.path(name).read_text())))
    scope: dict[str, Any] = {"np": jax.numpy}
    exec(source.replace("import numpy", "import jax.numpy"), scope)
    jitted = jax.jit(lambda *arguments: jobs.as_list(scope[name](*arguments)))
    resident = jax.block_until_ready(jax.device_put(arrays))
    jax.jit(jax.numpy.negative)(1)  # Starting XLA is not part of the first job's compile.
    return lambda: [output.block_until_ready() for output in jitted(*resident)]


def _torch(name: str, arrays: list[np.ndarray], _: np.ndarray) -> Call:
    import torch

    compiled = torch.compile(jobs.load(jobs.path(name)), fullgraph=True, dynamic=False)
    return lambda: compiled(*arrays)


def _numba(name: str, arrays: list[np.ndarray], like: np.ndarray) -> Call:
    from bench import numba_loops

    kernel, out = getattr(numba_loops, name), np.zeros(like.shape, like.dtype)
    return lambda: (kernel(*arrays, out), out)[1]


_PREPARE = {"numpy": _numpy, "jax": _jax, "torch": _torch, "numba": _numba}


def warm_seconds(call: Call, budget: float = 0.4) -> float:
    """The median time of at least three calls that fill the budget."""
    times: list[float] = []
    total = 0.0
    while len(times) < 3 or total < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        total += times[-1]
    return statistics.median(times)


def _time(peer: str, name: str, inputs: list[str], expected: str) -> Timing:
    wanted = jobs.read_outputs(Path(expected))
    call = _PREPARE[peer](name, [np.load(file) for file in inputs], wanted[0])
    start = time.perf_counter()
    result = call()
    first_s = time.perf_counter() - start
    exact = jobs.identical([np.asarray(output) for output in jobs.as_list(result)], wanted)
    return Timing(first_s, warm_seconds(call), exact)


class Peer:
    """A peer's process. Starting it installs the peer if that is missing."""

    def __init__(self, name: str) -> None:
        if importlib.util.find_spec(name) is None:
            print(f"installing {name} into {sys.prefix}", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", name], check=True)
        self._name = name
        command = [sys.executable, "-m", "bench.peers", name]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, cwd=jobs.ROOT)

    def time(self, name: str, inputs: list[Path], expected: Path) -> Timing | str:
        """The timing, or why the peer cannot run the job."""
        print(json.dumps([name, inputs, expected], default=str), file=self._process.stdin, flush=True)
        assert self._process.stdout
        line = self._process.stdout.readline()
        if not line:
            raise RuntimeError(f"{TITLES[self._name]} died while running {name}")
        answer = json.loads(line)
        return answer if isinstance(answer, str) else Timing(**answer)

    def close(self) -> None:
        self._process.communicate()


def _serve(peer: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    for line in sys.stdin:
        answer: dict[str, Any] | str
        try:
            answer = asdict(_time(peer, *json.loads(line)))
        except Exception as error:  # That a peer cannot run a job is a result too.
            answer = f"{type(error).__name__}: {error}".splitlines()[0][:120]
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    _serve(sys.argv[1])
