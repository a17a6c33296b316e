import runpy
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from gluonqa.data.vectors import load_vectors

SCRIPT = runpy.run_path(str(Path(__file__).parents[1] / "scripts/narrow_vectors.py"))["main"]


def narrow(source, out, width):
    return CliRunner().invoke(SCRIPT, [str(source), "--out", str(out), "--width", str(width)])


def test_the_columns_are_the_first_principal_components(sample, tmp_path):
    assert narrow(sample["vectors"], tmp_path / "narrow.txt", 3).exit_code == 0
    wide, found = load_vectors(sample["vectors"]), load_vectors(tmp_path / "narrow.txt")
    u, s, _ = np.linalg.svd(wide.table - wide.table.mean(axis=0), full_matrices=False)
    assert found.words == wide.words
    np.testing.assert_allclose(np.abs(found.table), np.abs(u * s)[:, :3], atol=1e-3)


@pytest.mark.parametrize(
    ("out", "width", "message"), [("wide.txt", 1, "would replace"), ("new.txt", 3, "only 2 wide")]
)
def test_a_mistake_is_refused_and_writes_nothing(tmp_path, out, width, message):
    (source := tmp_path / "wide.txt").write_text("a 1 2\nb 3 5\n")
    result = narrow(source, tmp_path / out, width)
    assert (result.exit_code, message in result.output) == (2, True)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["a 1 2\nb 3 5\n"]
