import pytest

from paretostream.log.embedded.log import EmbeddedLog
from tests.support.api import Source, fraud_model, serving


@pytest.fixture
def source():
    return Source(fraud_model())


@pytest.fixture
def log(tmp_path):
    return EmbeddedLog(tmp_path / "log.sqlite")


@pytest.fixture
def client(source, log):
    writer = log.writer()
    with serving(source, writer) as client:
        yield client
    writer.close()
