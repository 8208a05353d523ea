import pytest
from support.kafka import REAL_BROKERS, Cluster


@pytest.fixture
def cluster():
    """Name it before `relay`, so that it outlives the relays."""
    made = Cluster()
    yield made
    made.close()


@pytest.fixture
def mock(cluster):
    if REAL_BROKERS:
        pytest.skip("only the mock cluster fails on request")
    return cluster.mock
