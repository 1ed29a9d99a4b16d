import pytest

from paretostream.records.schema import Schema
from paretostream.sbb.learner import Learner
from paretostream.sbb.settings import Settings


@pytest.fixture
def taught():
    def teach(*batches, **options):
        learner = Learner(Settings(**options), Schema())
        for batch in batches:
            assert learner.learn(batch) == []
        return learner

    return teach
