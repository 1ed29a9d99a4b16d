"""Both libraries want parameters spelled out in a signature, so they must be kept in step."""

import inspect

import pytest
from msgspec import structs

import paretostream.river
from paretostream import PageGPClassifier, SBBClassifier
from paretostream.pagegp.settings import PageSettings
from paretostream.records.schema import Schema
from paretostream.sbb.settings import Settings

TAPS = {"taps", "tap_stride", "tap_labels"}


@pytest.mark.parametrize(
    ("classifier", "settings", "left_out"),
    [
        (SBBClassifier, Settings(), TAPS),
        (PageGPClassifier, PageSettings(), TAPS),
        (paretostream.river.SBBClassifier, Settings(), set()),
    ],
)
def test_every_option_of_train_is_a_parameter_with_its_default(classifier, settings, left_out):
    parameters = inspect.signature(classifier).parameters
    defaults = {name.replace("random_state", "seed"): p.default for name, p in parameters.items()}
    for name, default in (structs.asdict(settings) | structs.asdict(Schema())).items():
        if name not in {"label", "where", *left_out}:
            assert defaults[name] == (None if default == () else default)
