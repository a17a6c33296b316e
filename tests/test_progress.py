import itertools

import tqdm.std

from gluonqa.progress import progress_bar


def test_a_log_gets_two_drawings_a_minute(capsys, monkeypatch):
    monkeypatch.setattr(tqdm.std, "time", lambda: now)
    now = 0
    with progress_bar(desc="Reading", total=1200, miniters=1) as bar:
        for now in itertools.islice(itertools.count(0, 0.1), 1200):  # noqa: B007
            bar.update()
    assert 4 <= capsys.readouterr().err.count("Reading") <= 6
