import pytest

from gluonqa.evaluation.abstention import fit_threshold, measure_withheld

MARGINS = [4, -3, 0.5, 7, -1, 2, 9, 1, 3, 5]


@pytest.mark.parametrize(("share", "withheld"), [(0, 0), (0.1, 10), (0.25, 20), (0.99, 90)])
def test_the_threshold_withholds_as_many_as_it_may(share, withheld):
    assert measure_withheld(MARGINS, fit_threshold(MARGINS, share)) == pytest.approx(withheld)
