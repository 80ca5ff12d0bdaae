"""The manifests against their schemas, and against each other."""

import re
import subprocess
import sys

import kubernetes_validate
import pytest

from bench.jobs import ROOT
from tests.deploy.manifests import DEPLOY, KUBERNETES, kserve_pod, resources

OLDEST, NEWEST = "1.29", kubernetes_validate.utils.latest_version()
APPLIED = resources("kustomization.yaml")[0]["resources"]


@pytest.mark.parametrize("version", [OLDEST, NEWEST])
def test_kubernetes_schemas(version):
    others = {"kustomization.yaml", "sidecar.yaml", "kserve.yaml"}
    assert {path.name for path in KUBERNETES.iterdir()} == {*APPLIED, *others}
    pod = {"apiVersion": "v1", "kind": "Pod", "spec": kserve_pod()}
    for resource in [pod, *(resource for name in [*APPLIED, "sidecar.yaml"] for resource in resources(name))]:
        kubernetes_validate.validate(resource, version, strict=True)


def test_a_misspelt_field_is_caught():
    (deployment,) = resources("deployment.yaml")
    deployment["spec"]["template"]["spec"]["containers"][0]["readynessProbe"] = {}
    with pytest.raises(kubernetes_validate.ValidationError, match="readynessProbe"):
        kubernetes_validate.validate(deployment, NEWEST, strict=True)


def test_compose_schema():
    validator = [sys.executable, "-m", "check_jsonschema", "--builtin-schema", "vendor.compose-spec"]
    subprocess.run([*validator, DEPLOY / "compose.yaml"], check=True)


def test_resources_point_at_the_deployment():
    (deployment,) = resources("deployment.yaml")
    autoscaler, budget = resources("scaling.yaml")
    pod = deployment["spec"]["template"]
    labels, (container,) = pod["metadata"]["labels"], pod["spec"]["containers"]
    assert autoscaler["spec"]["scaleTargetRef"]["name"] == deployment["metadata"]["name"]
    assert deployment["spec"]["selector"] == budget["spec"]["selector"] == {"matchLabels": labels}
    for service in resources("services.yaml"):
        assert service["spec"]["selector"] == labels
        assert service["spec"]["ports"][0]["targetPort"] in [port["name"] for port in container["ports"]]


def test_a_pod_has_time_to_drain():
    pod = resources("deployment.yaml")[0]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    _, sleep = container["lifecycle"]["preStop"]["exec"]["command"]
    drain = dict(argument.split("=") for argument in container["args"])["--drain-seconds"]
    assert int(sleep) + int(drain) < pod["terminationGracePeriodSeconds"]


def test_images_have_the_projects_version():
    version = re.search(r"project\(bitlathe VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[1]
    files = [DEPLOY / "Dockerfile", ROOT / "docs/deployment.md", *DEPLOY.rglob("*.yaml")]
    assert {tag for file in files for tag in re.findall(r"bitlathe:(\d+\.[\d.]+)", file.read_text())} == {
        version
    }
