from tests.support.kafka import wait_until
from tests.support.service import Service, easy_records, json_lines


def test_a_replica_answers_as_its_trainer_did_after_the_trainer_is_gone(broker, serve, tmp_path):
    topic, records = broker.topic(), easy_records(20, seed=1)
    shared = [*broker.arguments, "--models-topic", broker.name()]
    broker.produce(topic, [json_lines(easy_records(2000))])
    trainer = serve(*shared, "--topic", topic)
    trainer.wait_for_rows(2000)
    expected = trainer.http.post("/predict", json=records).raise_for_status().json()
    trainer.stop()

    with Service(["--replica", *shared], tmp_path / "replica.log") as replica:
        wait_until(lambda: replica.wait_live().http.get("/health/ready").is_success)

        assert replica.http.post("/predict", json=records).json() == expected
        assert replica.stop() == 0
