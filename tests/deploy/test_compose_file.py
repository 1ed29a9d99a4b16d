import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.compose import IMAGE, ROOT, behind_mounts, resolve

CHOICES = {
    "dataset": "thyroid",
    "profile": "paper",
    "pareto": "false",
    "window": "all",
    "noise": "0.05",
    "seed": "7",
    "rate": "50",
}


@pytest.fixture(scope="module")
def services():
    return resolve("scale")


def option(service, name):
    return service["command"][service["command"].index(name) + 1]


def names(services):
    trainer = services["trainer"]["environment"]
    return (
        trainer["PARETOSTREAM_TOPIC"],
        trainer["PARETOSTREAM_MODELS_TOPIC"],
        trainer["PARETOSTREAM_STATE_DIR"],
        option(services["scorer"], "--output"),
    )


def test_a_plain_up_starts_the_main_job_and_the_profile_adds_replicas_and_scorers(services):
    plain = set(resolve())
    assert plain == {"kafka", "token", "producer", "trainer", "prometheus", "grafana"}
    assert set(services) - plain == {"replica", "scorer"}


@pytest.mark.parametrize("choice", CHOICES)
def test_a_changed_choice_gets_its_own_topics_and_state(services, choice):
    assert not set(names(services)) & set(names(resolve("scale", **{choice: CHOICES[choice]})))


def test_every_choice_reaches_the_service_that_acts_on_it():
    services = resolve(**CHOICES)
    producer, trainer = services["producer"], services["trainer"]["environment"]
    assert producer["command"][:2] == ["produce", "thyroid"]
    for name in ("noise", "seed", "rate"):
        assert option(producer, f"--{name}") == CHOICES[name]
    for name in ("profile", "pareto", "window", "seed"):
        assert trainer[f"PARETOSTREAM_{name.upper()}"] == CHOICES[name]


def test_every_port_binds_to_loopback(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}


def test_every_mounted_or_built_path_exists(services):
    for service in services.values():
        for mount in service.get("volumes", []):
            assert mount["type"] == "volume" or any(Path(mount["source"]).iterdir())
        if build := service.get("build"):
            assert Path(build["context"], build["dockerfile"]).is_file()


def test_the_image_runs_as_a_user_who_owns_the_kernel_cache_and_the_volumes(services):
    (user,) = (line["value"] for line in IMAGE.structure if line["instruction"] == "USER")
    (setup,) = (line["value"] for line in IMAGE.structure if "useradd" in line["value"])
    assert user != "0" and f"--uid {user} " in setup
    owned = set(setup.partition("--owner paretostream")[2].split())
    ours = [service for service in services.values() if "build" in service]
    mounted = {mount["target"] for service in ours for mount in service.get("volumes", [])}
    assert owned == mounted | {IMAGE.envs["PARETOSTREAM_KERNEL_CACHE"]}


def test_grafana_has_anonymous_viewers_and_no_admin(services):
    settings = services["grafana"]["environment"]
    assert settings["GF_AUTH_ANONYMOUS_ENABLED"] == "true"
    assert settings["GF_AUTH_ANONYMOUS_ORG_ROLE"] == "Viewer"
    assert settings["GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION"] == "true"


def test_grafana_opens_on_a_provisioned_dashboard_that_reads_the_stacks_prometheus(services):
    grafana = services["grafana"]

    def provisioned(kind, key):
        (file,) = behind_mounts(grafana, f"/etc/grafana/provisioning/{kind}").iterdir()
        return yaml.safe_load(file.read_text())[key][0]

    home = grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert str(Path(home).parent) == provisioned("dashboards", "providers")["options"]["path"]
    source = provisioned("datasources", "datasources")
    assert source["url"] == f"http://prometheus:{services['prometheus']['ports'][0]['target']}"
    panels = json.loads(behind_mounts(grafana, home).read_text())["panels"]
    assert {panel["datasource"]["uid"] for panel in panels} == {source["uid"]}


def make_token(path, chosen=""):
    command = [sys.executable, ROOT / "deploy" / "make_token.py", path]
    subprocess.run(command, env=os.environ | {"PARETOSTREAM_TOKEN": chosen}, check=True)
    return path.read_text()


def test_each_stack_makes_its_own_token_and_keeps_it(tmp_path):
    token = make_token(tmp_path / "one")
    assert len(token) >= 32
    assert make_token(tmp_path / "one") == token
    assert make_token(tmp_path / "other") != token


def test_a_chosen_token_replaces_the_random_one_and_stays(tmp_path):
    make_token(tmp_path / "token")
    assert make_token(tmp_path / "token", "chosen") == "chosen"
    assert make_token(tmp_path / "token") == "chosen"
