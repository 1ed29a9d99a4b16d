import json
import re
import subprocess

from deploy import dashboard
from tests.support.compose import ROOT
from tests.support.tools import require_tool

RULES = ROOT / "deploy" / "prometheus" / "alerts.yml"
CASES = ROOT / "tests" / "deploy" / "alerts.yml"


def test_the_committed_dashboard_is_what_its_source_builds():
    assert dashboard.FILE.read_text() == dashboard.render(), "run `make dashboard`"


def test_archive_size_and_test_dr_are_at_the_top():
    panels = json.loads(dashboard.FILE.read_text())["panels"]
    top = [panel["title"] for panel in panels if panel["gridPos"]["y"] == 0]
    assert top == ["Archive size", "Test average DR"]


def test_alerts_fire_in_their_cases_and_in_no_other():
    command = [require_tool("promtool"), "test", "rules", CASES]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_alert_has_a_case_and_a_line_in_the_manual():
    def alerts(path):
        return set(re.findall(r"Paretostream\w+", path.read_text()))

    assert alerts(RULES) == alerts(CASES) == alerts(ROOT / "docs" / "compose.md")
