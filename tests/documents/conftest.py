from pathlib import Path

import pytest

LEAVE = """# Handbook

## Holidays

Everyone gets 28 days of paid holiday a year.

## Parental leave

New parents get twelve weeks of leave, on full pay.
"""


@pytest.fixture
def docs(tmp_path, monkeypatch):
    """A folder of three documents, in the working folder."""
    monkeypatch.chdir(tmp_path)
    Path("docs").mkdir()
    Path("docs/leave.md").write_text(LEAVE)
    Path("docs/mill.txt").write_text("Notes\r\n\r\nThe Kelvik mill was built in 1854.", newline="")
    Path("docs/staff.csv").write_text("Name,Town\nAda Moss,Leeds\nTom Baker,York\n")
    return Path("docs")
