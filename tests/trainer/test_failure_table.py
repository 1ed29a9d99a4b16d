import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def test_every_failure_in_the_manual_names_a_test_that_exists():
    section = (DOCS / "operating.md").read_text().split("## Failures")[1].split("\n## ")[0]
    rows = [line for line in section.splitlines() if re.match(r"\| [^*]", line)][1:]
    assert rows
    for row in rows:
        tests = re.findall(r'\]\((\S+\.py) "(test_\w+)"\)', row)
        assert tests, row
        for path, name in tests:
            assert f"def {name}(" in (DOCS / path).read_text(), name
