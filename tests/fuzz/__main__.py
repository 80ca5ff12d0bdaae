"""Runs libFuzzer on Bitlathe's readers, each for a given CPU time. See docs/testing.md."""

import argparse
import hashlib
import os
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.programs import build_folder, built
from tests.fuzz.seeds import SEEDS, WORDS

MAX_INPUT_BYTES = 4096


def prepare(name, folder):
    """Writes the seeds and the dictionary, and gives the fuzzer's command. An earlier run's corpus stays."""
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for seed in SEEDS[name]():
        if len(seed) <= MAX_INPUT_BYTES:
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    command = [
        built(f"tests/{name}_fuzzer"),
        str(corpus),
        f"-artifact_prefix={folder}/",
        "-print_final_stats=1",
    ]
    command += [f"-max_len={MAX_INPUT_BYTES}", "-len_control=0", "-malloc_limit_mb=256", "-rss_limit_mb=2048"]
    if name in WORDS:
        escaped = ["".join(f"\\x{byte:02x}" for byte in word.encode()) for word in sorted(set(WORDS[name]()))]
        (folder / "dictionary").write_text("".join(f'"{word}"\n' for word in escaped))
        command.append(f"-dict={folder}/dictionary")
    return command


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def fuzz(name, command, log, seconds):
    """Says whether it found nothing. libFuzzer's own limit goes by the clock, not by CPU time."""
    used = 0
    with log.open("w") as sink, subprocess.Popen(command, stdout=sink, stderr=sink) as process:
        while process.poll() is None:
            if (used := cpu_seconds(process.pid)) >= seconds:
                process.send_signal(signal.SIGUSR1)  # It ends after the input in hand.
            time.sleep(0.5)
    output = log.read_text(errors="replace")
    progress = re.findall(r"^#\d+.* cov: (\d+) .* corp: (\d+)", output, re.MULTILINE)
    runs = re.search(r"number_of_executed_units: (\d+)", output)
    if process.returncode != 0 or not progress or not runs:
        print(f"{output[-6000:]}\n{name}: failed after {used:.0f} s of CPU time; see {log}", flush=True)
        return False
    edges, inputs = progress[-1]
    print(
        f"{name}: {used:.0f} s of CPU time, {runs[1]} runs, {edges} edges, {inputs} inputs kept", flush=True
    )
    return True


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    parser.add_argument("--readers", nargs="+", choices=SEEDS, default=list(SEEDS))
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time, for each reader")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0, help="of the mutations; 0 picks one")
    options = parser.parse_args()
    with ThreadPoolExecutor(options.processes) as pool:
        runs = []
        for name in options.readers:
            folder = build_folder() / "fuzz" / name
            command = [*prepare(name, folder), f"-seed={options.seed}"]
            runs.append(pool.submit(fuzz, name, command, folder / "log", options.seconds))
    return 0 if all(run.result() for run in runs) else 1


if __name__ == "__main__":
    sys.exit(main())
