"""Each manifest's own command, variables, volumes and probes, on the real server."""

import json
import shutil
import stat
import subprocess
import sys

from bench.jobs import ROOT
from tests.deploy.manifests import HEALTH_CHECK, compose_service, kserve_pod, resources
from tests.deploy.pod import Pod
from tests.server.harness import wait_until

DECODE = ["bitlathe", "run", "/usr/share/bitlathe/examples/raw10.py", "--engine=jit", "--format=hex"]
DECODE += ["--input=packed=uint8:[[0,1,2,255,228]]"]
PIXELS = "[[0x0000, 0x0005, 0x000a, 0x03ff]]"
INFER = """
import sys, numpy, tritonclient.grpc as triton
packed = triton.InferInput("packed", [1, 5], "UINT8").set_data_from_numpy(numpy.uint8([[0, 1, 2, 255, 228]]))
print(triton.InferenceServerClient(sys.argv[1]).infer("raw10", [packed]).as_numpy("output").tolist())
"""
OUTSIDER = {}  # A container with none of the server's files.
# It stands for the pod's address: a server that listens on 127.0.0.1 alone does not answer there.
HOST = "127.0.0.2"


def wait_for(pod, container, *command):
    def succeeds():
        assert pod.process.poll() is None, pod.log.read_text()
        return pod.run(container, *command).returncode == 0

    wait_until(succeeds)


def wait_for_probes(pod, container):
    probes = [probe for name, probe in container.items() if name.endswith("Probe")]
    assert probes
    for probe in probes:
        if "grpc" in probe:  # The kubelet has no token.
            wait_for(pod, OUTSIDER, "bitlathe", "health", f"--server={HOST}:{probe['grpc']['port']}")
        elif "httpGet" in probe:
            ports = {port["name"]: port["containerPort"] for port in container["ports"]}
            assert " 200 " in fetch(pod, ports[probe["httpGet"]["port"]], probe["httpGet"]["path"])[:15]
        else:
            wait_for(pod, container, *probe["exec"]["command"])


def decode(pod, port, *flags, client=OUTSIDER):
    done = pod.run(client, *DECODE, f"--server={HOST}:{port}", *flags)
    return done.stdout + done.stderr


def fetch(pod, port, path="/metrics"):
    request = f"exec 3<>/dev/tcp/{HOST}/{port} && printf 'GET {path} HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3"
    return wait_until(lambda: pod.run(OUTSIDER, "bash", "-c", request).stdout)


def test_deployment():
    template = resources("deployment.yaml")[0]["spec"]["template"]
    (container,) = template["spec"]["containers"]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert template["metadata"]["annotations"]["prometheus.io/port"] == str(ports["metrics"])
    # What a Service named bitlathe adds, in a pod that leaves enableServiceLinks on.
    links = {"BITLATHE_PORT": "tcp://127.0.0.3:50051", "BITLATHE_SERVICE_HOST": "127.0.0.3"}
    with Pod(template["spec"], links) as pod:
        pod.start(container)
        wait_for_probes(pod, container)
        assert pod.run(container, *HEALTH_CHECK).returncode == 0
        client = {"volumeMounts": [{"name": name, "mountPath": f"/{name}"} for name in ("tokens", "tls")]}
        tls, token = (
            ["--tls-ca=/tls/ca.crt", "--tls-server-name=bitlathe.test"],
            "--token-file=/tokens/tokens",
        )
        assert "token" in decode(pod, ports["grpc"], *tls, client=client)
        assert "uses TLS" in decode(pod, ports["grpc"], token, client=client)
        assert PIXELS in decode(pod, ports["grpc"], *tls, token, client=client)
        assert "\nbitlathe_" in fetch(pod, ports["metrics"])
        assert pod.stop() == 0
        assert list(pod.folder.glob("cache/kernels/*.kernel"))
        assert all(json.loads(line) for line in pod.log.read_text().splitlines())


def test_sidecar_shares_memory_through_the_socket_alone():
    spec = resources("sidecar.yaml")[0]["spec"]
    (server,), (application,) = spec["initContainers"], spec["containers"]
    with Pod(spec) as pod:
        pod.start(server)
        wait_for_probes(pod, server)
        sockets = list((pod.folder / "socket").glob("*.sock*"))
        assert sockets
        assert all(path.stat().st_mode & stat.S_IWGRP for path in sockets)
        done = pod.run(application, *application["command"], "--json")
        assert done.returncode == 0, done.stderr
        assert json.loads(done.stdout)["transport"] == "shared"
        assert pod.stop() == 0


def kserve_with_models():
    spec = kserve_pod()
    (container,) = spec["containers"]
    # KServe adds the models' volume.
    spec["volumes"].append({"name": "models"})
    container["volumeMounts"].append({"name": "models", "mountPath": "/mnt/models", "readOnly": True})
    return Pod(spec), container


def test_a_kserve_pod_whose_model_is_broken_is_not_ready():
    pod, container = kserve_with_models()
    with pod:
        (pod.folder / "models/broken.py").write_text("def f(x:")
        pod.start(container)
        wait_until(lambda: "listening on" in pod.log.read_text())
        probe = f"--server={HOST}:{container['readinessProbe']['grpc']['port']}"
        assert "not serving" in pod.run(OUTSIDER, "bitlathe", "health", probe).stderr


def test_kserve_runtime():
    pod, container = kserve_with_models()
    with pod:
        shutil.copy(ROOT / "examples/raw10.py", pod.folder / "models")
        pod.start(container)
        wait_for_probes(pod, container)
        address = f"{HOST}:{container['ports'][0]['containerPort']}"
        answer = subprocess.check_output([*pod.join_network, sys.executable, "-c", INFER, address], text=True)
        assert answer == "[[0, 5, 10, 1023]]\n"
        annotations = resources("kserve.yaml")[0]["spec"]["annotations"]
        assert "\nbitlathe_" in fetch(pod, annotations["prometheus.kserve.io/port"])
        assert pod.stop() == 0


def as_pod(service):
    """A Compose service, in Kubernetes' terms."""
    paths = [volume.split(":")[1] for volume in service["volumes"]]
    paths += [folder.split(":")[0] for folder in service["tmpfs"]]
    mounts = [{"name": str(index), "mountPath": path} for index, path in enumerate(paths)]
    variables = [{"name": name, "value": value} for name, value in service["environment"].items()]
    return Pod({"volumes": mounts}), {"env": variables, "volumeMounts": mounts}


def test_compose_service():
    service = compose_service()
    grpc_port, metrics_port = (mapping.split(":")[-1] for mapping in service["ports"])
    pod, container = as_pod(service)
    with pod:
        pod.start(container)
        wait_for(pod, container, *HEALTH_CHECK)
        assert PIXELS in decode(pod, grpc_port)
        assert "\nbitlathe_" in fetch(pod, metrics_port)
        assert pod.stop() == 0


def test_image_does_not_serve_strangers_unasked():
    pod, container = as_pod(compose_service() | {"environment": {}})
    with pod:
        pod.start(container)
        assert pod.process.wait(timeout=600) == 1
        assert "--insecure" in pod.log.read_text()
