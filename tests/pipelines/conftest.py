import functools

import pytest

from gluonqa import pipeline
from tests.checkpoints import write_checkpoint


@pytest.fixture(scope="session")
def folder_of(tmp_path_factory):
    """Gives a family's tiny checkpoint."""
    return functools.cache(lambda family: write_checkpoint(tmp_path_factory.mktemp(family), family))


@pytest.fixture(scope="session")
def qa(folder_of):
    return pipeline("question-answering", folder_of("bert"), precision="float32")
