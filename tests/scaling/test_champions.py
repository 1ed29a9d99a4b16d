"""Champions on their way from a trainer, over the models topic, to a replica."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from paretostream.log.address import LogAddress
from paretostream.model.file import dumps
from paretostream.serving.replica import Replica
from paretostream.trainer.reporting.publisher import Publisher
from tests.support.api import fraud_model, serving
from tests.support.kafka import wait_until

CHAMPIONS = [fraud_model(classes=("ok", f"fraud {n}")) for n in range(3)]


@contextmanager
def following(broker, topic):
    replica = Replica(broker.address, topic)
    replica.start()
    try:
        yield replica
    finally:
        replica.stop()


def serves(replica, model):
    return wait_until(lambda: replica.model and replica.model.version == model.version, 120)


def test_a_replica_waits_for_the_topic_and_then_follows_the_publisher(broker):
    topic = broker.name()
    with following(broker, topic) as replica:
        wait_until(lambda: replica.report.log_state == "missing")
        assert replica.model is None

        with closing(Publisher(broker.address.open(), topic)) as publisher:
            for champion in CHAMPIONS:
                publisher.publish(dumps(champion))
                serves(replica, champion)

    assert [message.key for message in broker.messages(topic)] == [b"champion"] * 3


def test_the_topic_is_asked_to_be_compacted(mock_broker, monkeypatch):
    requests = []
    monkeypatch.setattr("kafka.KafkaAdminClient.create_topics", lambda _, new: requests.append(new))

    with closing(Publisher(mock_broker.address.open(), "models")):
        wait_until(lambda: requests)

    assert requests[0]["models"]["configs"]["cleanup.policy"] == "compact"


def test_a_replica_starts_from_the_latest_champion_and_serves_no_earlier_one(broker):
    topic = broker.topic()
    padded = dumps(CHAMPIONS[0]) + b" " * 200_000
    broker.produce(topic, [padded] * 60 + [dumps(CHAMPIONS[1]), b"not a model"])

    with following(broker, topic) as replica:
        first = wait_until(lambda: replica.model, 120)

    assert first.version == CHAMPIONS[1].version


def test_the_latest_champion_is_found_on_whichever_partition(broker):
    topic = broker.topic(partitions=3)
    for partition, champion in zip((2, 0, 1), CHAMPIONS, strict=True):
        second = 1_000 * CHAMPIONS.index(champion)
        broker.produce(topic, [dumps(champion)], None, partition, 4_000_000_000_000 + second)

    with following(broker, topic) as replica:
        assert wait_until(lambda: replica.model, 120).version == CHAMPIONS[2].version


def test_bad_messages_are_counted_and_change_nothing(broker):
    topic, good = broker.topic(), dumps(CHAMPIONS[0])
    broker.produce(topic, [good])
    out_of_bounds = good.replace(b"x0>", b"x99>")
    with following(broker, topic) as replica:
        serves(replica, CHAMPIONS[0])

        broker.produce(topic, [b"\xff", good[:50], None, out_of_bounds], keys=[b"k"] * 4)

        wait_until(lambda: replica.report.models_rejected == 4)
        assert replica.model.version == CHAMPIONS[0].version


def test_no_request_is_dropped_or_mixed_while_champions_change(broker):
    topic, labels = broker.topic(), {model.version: model.classes[1] for model in CHAMPIONS}
    broker.produce(topic, [dumps(CHAMPIONS[0])])

    def ask_until(model):
        while True:
            answer = client.post("/predict", json={"amount": 500}).raise_for_status().json()
            assert answer["predictions"][0]["label"] == labels[answer["model_version"]]
            if answer["model_version"] == model.version:
                return

    with following(broker, topic) as replica, serving(replica) as client:
        serves(replica, CHAMPIONS[0])
        for champion in CHAMPIONS[1:]:
            with ThreadPoolExecutor(1) as pool:
                asking = pool.submit(ask_until, champion)
                broker.produce(topic, [dumps(champion)])
                asking.result(60)


def test_an_outage_keeps_the_replicas_champion_and_delays_the_next(mock_broker):
    topic = mock_broker.topic()
    hasty = {"request_timeout_ms": 700, "delivery_timeout_ms": 1000, "bootstrap_timeout_ms": 500}
    log = LogAddress(mock_broker.bootstrap, {**mock_broker.address.options, **hasty}).open()
    with following(mock_broker, topic) as replica, closing(Publisher(log, topic)) as publisher:
        publisher.publish(dumps(CHAMPIONS[0]))
        serves(replica, CHAMPIONS[0])

        mock_broker.down()
        publisher.publish(dumps(CHAMPIONS[1]))
        wait_until(lambda: publisher.error and replica.report.log_state == "down")
        publisher.publish(dumps(CHAMPIONS[2]))
        assert replica.model.version == CHAMPIONS[0].version

        mock_broker.up()
        serves(replica, CHAMPIONS[2])
        wait_until(lambda: publisher.error is None)
