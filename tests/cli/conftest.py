import pytest

from gluonqa.cli import main


@pytest.fixture
def gluonqa(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, checks its exit status, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main([str(each) for each in arguments])
        printed = capsys.readouterr()
        assert exit_info.value.code == status, printed.err
        return printed

    return run
