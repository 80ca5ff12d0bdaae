"""Reads the Dockerfile, the Compose file and the Kubernetes manifests."""

import json
import re

import yaml

from bench.jobs import ROOT

DEPLOY = ROOT / "deploy"
KUBERNETES = DEPLOY / "kubernetes"


def image_setting(instruction):
    """The arguments of each such instruction in the Dockerfile's last stage."""
    last_stage = (DEPLOY / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    return re.findall(rf"^{instruction} (.*)", last_stage, re.MULTILINE)


IMAGE_ENVIRONMENT = dict(line.split("=", 1) for line in image_setting("ENV"))
ENTRY_POINT = json.loads(image_setting("ENTRYPOINT")[0])
HEALTH_CHECK = json.loads(image_setting("HEALTHCHECK")[0].partition(" CMD ")[2])


def resources(name):
    return list(yaml.safe_load_all((KUBERNETES / name).read_text()))


def compose_service():
    return yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]["bitlathe"]


def kserve_pod():
    """The part of a pod's spec that the ServingRuntime gives."""
    (runtime,) = resources("kserve.yaml")
    return {key: runtime["spec"][key] for key in ("containers", "volumes")}
