"""librdkafka's mock cluster, or the brokers in WEIR_TEST_KAFKA, and clients for either."""

import ctypes
import os
import time
import uuid

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic
from support.programs import PATIENCE, run, wait_until

REAL_BROKERS = os.environ.get("WEIR_TEST_KAFKA")
PRODUCE, OFFSET_COMMIT, INIT_PRODUCER_ID = 0, 8, 22  # requests, by their API keys

# A real broker allows no session shorter than six seconds.
QUICK_GROUP = {"session.timeout.ms": 6000 if REAL_BROKERS else 2500, "heartbeat.interval.ms": 300,
               "fetch.wait.max.ms": 50}


class _Mock:
    def __init__(self, brokers):
        self.brokers = brokers
        self.library = library = ctypes.CDLL("librdkafka.so.1")
        for name in ("conf_new", "new", "mock_cluster_new"):
            getattr(library, f"rd_kafka_{name}").restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        conf = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(conf, b"log_level", b"0", None, 0)
        self.client = ctypes.c_void_p(library.rd_kafka_new(0, conf, None, 0))
        self.handle = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self.client, brokers))

    def call(self, name, *arguments):
        return getattr(self.library, f"rd_kafka_mock_{name}")(self.handle, *arguments)

    def set_up(self, is_up):
        for broker in range(1, self.brokers + 1):
            self.call("broker_set_up" if is_up else "broker_set_down", broker)

    def fail_next(self, request, *errors):
        self.call("push_request_errors_array", request, ctypes.c_size_t(len(errors)),
                  (ctypes.c_int * len(errors))(*errors))

    def close(self):
        self.call("cluster_destroy")
        self.library.rd_kafka_destroy(self.client)


class Cluster:
    def __init__(self, brokers=3):
        self.mock = None if REAL_BROKERS else _Mock(brokers)
        self.brokers = REAL_BROKERS or self.mock.call("cluster_bootstraps").decode()
        self.settings = {"bootstrap.servers": self.brokers, "log_level": 0}
        self.topics = []

    def topic(self, partitions=1):
        name = f"weir-test-{uuid.uuid4().hex[:12]}"
        if self.mock:
            assert self.mock.call("topic_create", name.encode(), partitions, 1) == 0
        else:
            admin = AdminClient(self.settings)
            admin.create_topics([NewTopic(name, partitions, 1)])[name].result(PATIENCE)
        self.topics.append(Topic(self, name, partitions))
        return self.topics[-1]

    def close(self):
        for topic in self.topics:
            topic.close()
        if self.mock:
            self.mock.close()
        elif self.topics:
            admin = AdminClient(self.settings)
            for deletion in admin.delete_topics([topic.name for topic in self.topics]).values():
                deletion.result(PATIENCE)


class Topic:
    def __init__(self, cluster, name, partitions):
        self.brokers, self.name, self.partitions = cluster.brokers, name, partitions
        self.url = f"kafka://{cluster.brokers}/{name}"
        self.input = {"from": self.url, "kafka": dict(QUICK_GROUP)}
        self._settings, self._producer = cluster.settings, None
        self._reader = Consumer({**cluster.settings, "group.id": f"weir.{name}",
                                 "enable.auto.commit": False, "fetch.wait.max.ms": 20})
        self._records = None

    def add(self, value, partition=0, at=None, **options):
        """`at` is the record's timestamp, in seconds of the wall clock."""
        if self._producer is None:
            self._producer = Producer({**self._settings, "enable.idempotence": True})
        self._producer.produce(self.name, value, partition=partition,
                               timestamp=round(1000 * (at or time.time())), **options)

    def flush(self):
        assert self._producer.flush(PATIENCE) == 0

    def _all(self, offset):
        return [TopicPartition(self.name, n, offset) for n in range(self.partitions)]

    def records(self):
        """All that have been read so far. The reader does not join weir's group."""
        if self._records is None:
            self._records = []
            self._reader.assign(self._all(0))
        self._records += [each for each in self._reader.consume(10000, 0.02) if not each.error()]
        return self._records

    def wait_for(self, count):
        wait_until(lambda: len(self.records()) >= count, f"{count} records in {self.name}")
        return self._records

    def committed(self):
        """How many records weir's group has stored its offsets beyond."""
        return sum(max(0, each.offset) for each in self._reader.committed(self._all(0), PATIENCE))

    def kcat(self, *arguments, **options):
        result = run("kcat", "-q", "-b", self.brokers, "-t", self.name, *arguments, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def close(self):
        self._reader.close()
        self._producer = None


def held_by(relay):
    """The numbers of the partitions that a relay was last assigned."""
    names = ([{"partitions": []}] + relay.logged("partitions_assigned"))[-1]["partitions"]
    return [int(name.split("/")[1]) for name in names]
