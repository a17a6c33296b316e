import json

import pytest

from gluonqa.config import preset


@pytest.fixture(scope="session")
def write_run():
    def write(folder, lines, name="rnet", **record):
        folder.mkdir(parents=True)
        (folder / "config.json").write_text(
            json.dumps(preset(name).model_dump() | {"preset": name} | record)
        )
        (folder / "metrics.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
        return folder

    return write
