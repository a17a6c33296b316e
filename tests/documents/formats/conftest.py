import pytest

from gluonqa.documents.reading import read_passages


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read the file's passages."""

    def save_and_read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_passages(tmp_path / name)

    return save_and_read


@pytest.fixture
def blocks(read):
    """The same, but as the list of the passages' blocks."""
    return lambda *file: [block for each in read(*file) for block in each.text.split("\n\n")]
