import json

import pytest

from gluonqa.config import PRESETS, TransformerConfig, diff_settings, preset, with_overrides
from gluonqa.config.changes import validate_settings
from gluonqa.config.records import read_recipe
from gluonqa.errors import InputError


@pytest.mark.parametrize("name", PRESETS)
def test_a_name_means_one_setting(name):
    sections = preset(name).model_dump()
    assert not sections["model"].keys() & sections["training"].keys()


def test_settings_are_changed_by_name_from_text():
    typed = {"model.hidden_size": "10", "gate": "off", "characters": "False", "max-steps": "5"}
    config = with_overrides(preset("rnet"), typed)
    assert diff_settings(preset("rnet"), config) == {
        "hidden_size": (75, 10),
        "gate": (True, False),
        "characters": ("cnn", "none"),
        "max_steps": (None, 5),
    }
    assert with_overrides(config, {"max_steps": "none"}).training.max_steps is None


def test_another_optimizer_brings_its_own_rate_unless_one_is_given():
    assert with_overrides(preset("rnet"), {"optimizer": "adam"}).training.learning_rate == 0.001
    assert with_overrides(preset("bidaf"), {"optimizer": "adadelta"}).training.learning_rate == 1
    both = {"learning_rate": 0.5, "optimizer": "adam"}
    assert with_overrides(preset("rnet"), both).training.learning_rate == 0.5


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hiden_size": 3}, "no setting 'hiden_size'. Did you mean 'hidden_size'"),
        ({"gate": False}, "no setting 'gate'"),
        ({"training.dropout": 0}, "no setting 'training.dropout'"),
        ({"dropout": "1"}, "dropout is '1', but should be less than 1"),
        ({"learning_rate": "nan"}, "learning_rate is 'nan', but should be a finite number"),
        ({"cell": "rnn"}, "cell is 'rnn', but should be 'gru' or 'lstm'"),
        ({"architecture": "rnet"}, "architecture can't be set"),
        ({"wrong_passages": 1}, "wrong_passages needs null_answer=true"),
        ({"default_vectors": "glove.7B"}, "should be 'glove.6B.100d', 'glove.840B.300d' or"),
        ({"default_vectors": "none"}, "can be none only for a transformer"),
        ({"tied_steps": 1}, "tied_steps needs the preset rnet"),
    ],
)
def test_a_bad_setting_is_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        with_overrides(preset("bidaf"), changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"heads": 5}, "5 heads can't divide a hidden_size of 8"),
        ({"max_positions": 100}, "window_tokens can't exceed max_positions, 100"),
        ({"cell": "gru"}, "cell is not a setting"),
    ],
)
def test_a_transformer_that_cannot_be_built_is_refused(changes, message):
    sizes = {"hidden_size": 8, "heads": 2, "layers": 1, "feed_forward_size": 3, "embedding_size": 8}
    with pytest.raises(InputError, match=message):
        validate_settings(TransformerConfig, sizes | changes, "The settings")


def test_an_unknown_preset_names_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'rnet'"):
        preset("r-net")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_may_be_flat_or_in_sections(tmp_path, encoding):
    recipe = {"preset": "rnet", "epochs": 2, "model": {"dropout": 0}}
    (tmp_path / "recipe.json").write_text(json.dumps(recipe), encoding)
    expected = {"preset": "rnet", "epochs": 2, "model.dropout": 0}
    assert read_recipe(tmp_path / "recipe.json") == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [("{", "is not JSON"), ("[]", "must hold an object"), ('{"format": 3}', "Upgrade gluonqa")],
)
def test_a_bad_recipe_is_named(tmp_path, content, message):
    (tmp_path / "recipe.json").write_text(content)
    with pytest.raises(InputError, match=message):
        read_recipe(tmp_path / "recipe.json")
