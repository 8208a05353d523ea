"""The alert rules and the Grafana dashboard, against a real Prometheus that scrapes weir."""

import json
import re
import subprocess
import urllib.error
import urllib.parse
import urllib.request

import pytest
import yaml
from support.logs import CRITICAL, lines, stream
from support.network import free_port, send_tcp
from support.programs import PATIENCE, PEERS, ROOT, run, wait_until

MONITORING = ROOT / "packaging/monitoring"
DASHBOARD = json.loads((MONITORING / "grafana.json").read_text())
RULES = yaml.safe_load((MONITORING / "alerts.yml").read_text())["groups"][0]["rules"]


def promtool(*arguments, **options):
    result = run(PEERS / "bin/promtool", *arguments, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def test_each_alert_fires_when_it_should_and_only_then():
    promtool("test", "rules", MONITORING / "alerts_test.yml")
    cases = yaml.safe_load((MONITORING / "alerts_test.yml").read_text())["tests"]
    assert {rule["alert"] for rule in RULES} == {
        check["alertname"] for case in cases for check in case["alert_rule_test"]
        if check["exp_alerts"]}


class Prometheus:
    def __init__(self, directory, target):
        """It takes the manual's configuration, with another target and a faster pace."""
        manual = (ROOT / "docs/monitoring.md").read_text()
        config = yaml.safe_load(re.search(r"```yaml\n(# prometheus.yml.*?)```", manual, re.S)[1])
        config["global"] = {"scrape_interval": "200ms", "evaluation_interval": "200ms"}
        config["rule_files"] = [str(MONITORING / "alerts.yml")]
        config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
        (directory / "prometheus.yml").write_text(json.dumps(config))
        self.address = f"127.0.0.1:{free_port()}"
        self.process = subprocess.Popen(
            [PEERS / "bin/prometheus", f"--web.listen-address={self.address}", "--log.level=warn",
             f"--config.file={directory}/prometheus.yml", f"--storage.tsdb.path={directory}/data"])

    def ask(self, path, **arguments):
        """None until it is ready."""
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(arguments)}"
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(url, timeout=PATIENCE) as response:
                return json.load(response)["data"]
        except urllib.error.HTTPError as error:
            assert error.code == 503, f"{arguments}: {error.read()}"
        except (urllib.error.URLError, ConnectionError):
            assert self.process.poll() is None

    def values(self, query):
        """With Grafana's variables filled in."""
        query = re.sub(r"\$(instance|pipeline)\b", ".*", query).replace("$__rate_interval", "1m")
        answer = self.ask("query", query=query) or {"result": []}
        return [float(each["value"][1]) for each in answer["result"] if each["value"][1] != "NaN"]


@pytest.fixture
def prometheus(tmp_path):
    made = []
    yield lambda target: made.append(Prometheus(tmp_path, target)) or made[-1]
    for each in made:
        each.process.kill()
        each.process.wait()


def test_every_query_finds_data_in_a_real_relay(relay, collector, prometheus):
    ports = {"enforce": free_port(), "shadow": free_port()}
    running = relay(pipelines={mode: {
        "mode": mode, "quota": {"rate": 1},
        "inputs": [{"from": f"{scheme}://127.0.0.1:{port}"} for scheme in ("tcp", "udp")],
        "outputs": [{"to": collector().url},
                    {"to": collector(start=False).url, "max_queue_size": "64KiB"}]}
        for mode, port in ports.items()})
    server = prometheus(f"127.0.0.1:{running.admin_port}")
    wait_until(lambda: server.values("weir_received_total"), "the first scrape")

    def in_traffic(query):
        for port in ports.values():
            send_tcp(port, stream(lines(20) + lines(5, pri=CRITICAL)))
        return server.values(query)

    queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
    selectors = [each for rule in RULES
                 for each in re.findall(r"\b(?:weir_\w+|up)(?:\{.*?\})?", rule["expr"])]
    assert len(queries) > 15 and len(selectors) > len(RULES)
    for query in queries + selectors:
        wait_until(lambda: in_traffic(query), f"data from {query}")
    for variable in DASHBOARD["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        labelled = f"count({series}) by ({label}) unless count({series}) by (absent)"
        wait_until(lambda: server.values(labelled), f"values of {label}")

    # A scrape that takes longer than its interval fails, and until the next the relay is down.
    for alert in ("WeirPriorityEscalated", "WeirSourceRejected", "WeirOutputDown"):
        wait_until(lambda: in_traffic(f'ALERTS{{alertname="{alert}"}}'), alert)
    wait_until(lambda: not server.values(
        'ALERTS{alertname=~"WeirDown|WeirKernelDrops|WeirEventsLost"}'), "no other alert")
    wait_until(lambda: all(rule["health"] == "ok"
                           for rule in server.ask("rules")["groups"][0]["rules"]), "sound rules")
    promtool("check", "metrics", input=running.get("/metrics")[1])
