from typing import get_args

import pytest

from gluonqa.config import PRESETS, preset, with_overrides
from gluonqa.config.presets import find_nearest_preset
from gluonqa.config.registry import ARCHITECTURES, load_featurizer_class, load_network_class
from gluonqa.config.settings import AnyModelConfig
from gluonqa.networks.network import Network
from tests.networks import tiny


def test_every_kind_of_settings_is_registered():
    assert set(ARCHITECTURES) == set(get_args(get_args(AnyModelConfig)[0]))


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_has_a_network_and_the_featurizer_that_its_model_uses(name):
    config = preset(name)
    assert issubclass(load_network_class(config.model), Network)
    collator = tiny.untrained(config).collator(["a"])
    assert type(collator) is load_featurizer_class(config.model)


@pytest.mark.parametrize("name", PRESETS)
def test_a_resized_model_is_nearest_to_its_own_preset(name):
    assert find_nearest_preset(with_overrides(preset(name), {"hidden_size": 7}).model) == name
