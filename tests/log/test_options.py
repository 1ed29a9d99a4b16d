from datetime import UTC, datetime

import pytest

from paretostream.errors import UserError
from paretostream.log.address import LogAddress
from paretostream.log.base import Mark
from paretostream.log.options import parse_options
from paretostream.log.start import parse_start


def test_options_reach_the_client_in_the_types_it_needs():
    pairs = ["api_version=2.3", "request.timeout.ms=900", "ssl_check_hostname=False"]
    pairs += ["sasl_plain_password=007", "ssl_password=a=b", "security_protocol=sasl_ssl"]

    assert parse_options(pairs) == {
        "api_version": (2, 3),
        "request_timeout_ms": 900,
        "ssl_check_hostname": False,
        "sasl_plain_password": "007",
        "ssl_password": "a=b",
        "security_protocol": "SASL_SSL",
    }


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ("hunter2", "NAME=VALUE"),
        ("sasl_plain_pasword=hunter2", "sasl_plain_pasword is not a setting"),
        ("security_protocol=TLS", "one of PLAINTEXT"),
        ("api_version=new", "such as 2.3"),
        ("auto_offset_reset=latest", "cannot be set"),
        ("enable_auto_commit=true", "cannot be set"),
        ("value_deserializer=json", "cannot be set"),
        ("acks=0", "cannot be set"),
    ],
)
def test_a_wrong_or_unsafe_option_is_refused_without_its_secret(pair, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        LogAddress("127.0.0.1:9092", parse_options([pair])).open()

    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("brokers", ["host:port", "user:hunter2@host:9092", "a:1,,b:2"])
def test_a_malformed_broker_address_is_refused(brokers):
    with pytest.raises(UserError, match=r"^--kafka takes HOST:PORT[^@]*$"):
        LogAddress(brokers).open()


def test_an_address_shows_no_secret():
    pairs = ["sasl_mechanism=PLAIN", "sasl_plain_password=hunter2", "proxy_url=//me:hunter2@proxy"]
    address = LogAddress("broker:9092", parse_options(pairs))

    assert "sasl_mechanism=PLAIN" in address.describe()
    assert "hunter2" not in address.describe() + repr(address)


@pytest.mark.parametrize("text", ["2026-05-01", "2026-05-01T00:00Z", "2026-05-01 02:00+02:00"])
def test_a_start_time_is_utc_unless_it_names_an_offset(text):
    assert parse_start(text) == datetime(2026, 5, 1, tzinfo=UTC)


def test_a_start_that_is_no_time_is_refused_with_an_example():
    with pytest.raises(UserError, match=r"earliest, latest or a time such as"):
        parse_start("yesterday")


@pytest.mark.parametrize("text", ["", "r:1", "r:2:2", "r:-1:2", "r r:0:1", "r:0:" + "9" * 19])
def test_a_malformed_replay_mark_is_refused(text):
    with pytest.raises(UserError, match="NAME:START:STOP"):
        Mark.parse(text)
