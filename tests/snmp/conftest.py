import pytest
from snmp.peers import Manager
from support.network import free_port


@pytest.fixture
def manager(tmp_path):
    """Makes real fault managers, and stops them afterwards."""
    made = []

    def make(*arguments, start=True, **options):
        made.append(Manager(tmp_path, *arguments, **options))
        return made[-1].start() if start else made[-1]

    yield make
    for each in made:
        each.stop()


@pytest.fixture
def trap_relay(relay, tmp_path):
    """Makes a relay of traps, which listens on its `port`."""
    def make(output, users=(), host="127.0.0.1", snmp=None, **settings):
        port = free_port()
        section = {"users": [user.for_weir(tmp_path) for user in users], **(snmp or {})}
        made = relay(f"udp://{host}:{port}", format="snmp", snmp=section, **settings,
                     outputs=[output if isinstance(output, dict) else {"to": output}])
        made.port = port
        return made

    return make
