"""A stand-in for a pod, made with bubblewrap. Its containers run the built programs as process 1, with no
privileges, a read-only root, and a network that only they share."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
import tempfile
from pathlib import Path

from bench.jobs import ROOT
from bench.programs import built
from tests.access.harness import Authority
from tests.deploy.manifests import ENTRY_POINT, IMAGE_ENVIRONMENT


class Pod(contextlib.ExitStack):
    """`spec` is as in Kubernetes. `variables` are those that the cluster adds."""

    def __init__(self, spec, variables=None):
        super().__init__()
        self.variables = variables or {}
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="bitlathe-")))
        for volume in spec["volumes"]:
            path = self.folder / volume["name"]
            path.mkdir()
            path.chmod(0o777)  # As the kubelet makes them.
            if volume.get("secret") == {"secretName": "bitlathe-tls"}:
                authority = Authority(self.folder)
                for source, name in zip(authority.server, ["tls.crt", "tls.key"], strict=True):
                    source.rename(path / name)
                authority.cert.rename(path / "ca.crt")
            elif "secret" in volume:
                (path / "tokens").write_text(secrets.token_hex(32))
        holder = "ip link set lo up && echo up && exec cat"
        self.network = self.enter_context(
            subprocess.Popen(
                ["unshare", "--map-root-user", "--net", "sh", "-c", holder],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
            )
        )
        assert self.network.stdout.readline() == b"up\n"
        # Put before a command, this runs it on the pod's network.
        self.join_network = ["nsenter", f"--target={self.network.pid}", "-U", "-n", "--preserve-credentials"]

    def _sandbox(self, container, *options):
        command = [
            *self.join_network,
            "bwrap",
            "--unshare-user",
            "--uid",
            "65532",
            "--gid",
            "65532",
            "--cap-drop",
            "ALL",
        ]
        command += ["--unshare-pid", "--unshare-ipc", "--as-pid-1", "--die-with-parent", "--chdir", "/"]
        command += ["--proc", "/proc", "--dev", "/dev", "--ro-bind", built("bin"), "/opt/bin"]
        for path in Path("/").glob("lib*"):
            command += ["--ro-bind", path, path]
        for path in ["/usr/bin", "/usr/lib", "/etc/hosts", "/sys"]:
            command += ["--ro-bind", path, path]
        command += ["--ro-bind", ROOT / "examples", "/usr/share/bitlathe/examples"]
        for mount in container.get("volumeMounts", []):
            kind = "--ro-bind" if mount.get("readOnly") else "--bind"
            command += [kind, self.folder / mount["name"], mount["mountPath"]]
        command += ["--remount-ro", "/", "--clearenv", "--setenv", "PATH", "/opt/bin:/usr/bin"]
        own = {variable["name"]: variable["value"] for variable in container.get("env", [])}
        for name, value in (IMAGE_ENVIRONMENT | self.variables | own).items():
            command += ["--setenv", name, value]
        return [*command, *options]

    def start(self, container):
        """Starts the container's own command, with its output in `log`. `stop` ends it."""
        command = container.get("command", ENTRY_POINT) + container.get("args", [])
        self.log = self.folder / "log"
        reader, writer = os.pipe()
        with self.log.open("w") as log:
            sandbox = self._sandbox(container, "--info-fd", str(writer))
            self.process = subprocess.Popen([*sandbox, *command], stderr=log, pass_fds=[writer], umask=0o022)
        self.enter_context(self.process)
        self.callback(self.process.kill)
        os.close(writer)
        with open(reader) as info:
            self.pid = json.load(info)["child-pid"]

    def stop(self):
        os.kill(self.pid, signal.SIGTERM)
        return self.process.wait()

    def run(self, container, *command):
        """Runs a command with the container's files and variables."""
        return subprocess.run(
            [*self._sandbox(container), *command], capture_output=True, text=True, timeout=600, check=False
        )
