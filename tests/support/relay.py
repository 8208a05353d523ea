"""A real weir process, with what a test needs to watch it."""

import contextlib
import json
import re
import signal
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

from support.network import free_port
from support.programs import ENVIRONMENT, PATIENCE, json_lines, wait_until, weir

_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def stepped_clock(directory, monotonic=False):
    """Returns a prefix for `start`, and a function that sets that relay's wall clock so many
    seconds ahead. With `monotonic` the other clock goes along, and so must never be set back."""
    offset, library = directory / "offset", next(Path("/usr/lib").glob("*/faketime/*MT.so.1"))

    def step(seconds):
        (directory / "next").write_text(f"{seconds:+}")
        (directory / "next").replace(offset)

    step(0)
    return ["env", f"LD_PRELOAD={library}", f"FAKETIME_TIMESTAMP_FILE={offset}",
            "FAKETIME_NO_CACHE=1", f"FAKETIME_DONT_FAKE_MONOTONIC={int(not monotonic)}",
            f"FAKETIME_FORCE_MONOTONIC_FIX={int(monotonic)}",
            "ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0"], step


class Relay:
    def __init__(self, binary, directory, pipelines, **top_level):
        directory.mkdir(exist_ok=True)
        self.binary = binary
        self.state_dir = directory / "state"
        self.config = directory / "weir.yaml"
        self.log_path = directory / "weir.log"
        self.admin_port = free_port()
        self.settings = {"state_dir": str(self.state_dir), "workers": 2,
                         "admin": f"127.0.0.1:{self.admin_port}", "pipelines": pipelines,
                         **top_level}
        self.process = None

    def start(self, prefix=(), **streams):
        """`prefix` is a command that runs weir in its own place, such as `ip netns exec`."""
        self.config.write_text(json.dumps(self.settings, indent=1))  # JSON is YAML
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen([*prefix, self.binary, "run", "-c", self.config],
                                            stderr=log, env=ENVIRONMENT, **streams)
        wait_until(lambda: self.logged("started") or self.process.poll() is not None, "the start")
        assert self.logged("started"), self.log_path.read_text()
        return self

    def stop(self, status=0):
        self.process.send_signal(signal.SIGTERM)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(PATIENCE)
        assert self.process.poll() == status, self.log_path.read_text() + self.threads()

    def threads(self):
        """Where in the kernel each thread waits, if the process is still there."""
        found = ""
        for each in sorted(Path(f"/proc/{self.process.pid}/task").glob("*")):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # it has just ended
                found += f"{(each / 'comm').read_text().strip()}: {(each / 'wchan').read_text()}\n"
        return found

    def upgrade(self, **options):
        return weir("ctl", "-c", self.config, "upgrade", **options)

    @contextlib.contextmanager
    def paused(self):
        """The relay sees all that happens meanwhile as one step, and changes no file."""
        def has_stopped():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):  # a thread has ended
                return all(") T " in (each / "stat").read_text()
                           for each in Path(f"/proc/{self.process.pid}/task").iterdir())

        self.process.send_signal(signal.SIGSTOP)
        try:
            wait_until(has_stopped, "the pause")
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def open_files(self):
        """What each descriptor leads to, by its number."""
        found = {}
        for each in Path(f"/proc/{self.process.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):  # it has just been closed
                found[int(each.name)] = str(each.readlink())
        return found

    def kill(self):
        self.process.kill()
        self.process.wait()

    def logged(self, event):
        whole_lines = self.log_path.read_text().split("\n")[:-1]
        return [json.loads(line) for line in whole_lines if f'"event":"{event}"' in line]

    def get(self, path, headers=None, data=None):
        """Returns the status and the body."""
        request = urllib.request.Request(f"http://127.0.0.1:{self.admin_port}{path}", data,
                                         headers or {})
        try:
            with _OPENER.open(request, timeout=PATIENCE) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def metric(self, name, **labels):
        """The sum of the series that have these labels."""
        series = re.findall(rf"^{name}\{{(.*)\}} (\S+)$", self.get("/metrics")[1], re.MULTILINE)
        return sum(float(value) for found, value in series
                   if all(f'{key}="{wanted}"' in found for key, wanted in labels.items()))

    def counted(self, disposition):
        return self.metric("weir_events_total", disposition=disposition)

    def wait_for_received(self, count):
        """Events are counted after they are handed over, so a collector can be ahead of this."""
        wait_until(lambda: self.metric("weir_received_total") >= count, f"{count} received")
        assert self.metric("weir_received_total") == count

    def ctl(self, *arguments, **options):
        return weir("ctl", "-c", self.config, *arguments, **options).stdout

    def spool(self, *options):
        return json_lines(weir("spool", "cat", "-c", self.config, *options).stdout)

    def replay(self, *options, **expected):
        return weir("spool", "replay", "-c", self.config, *options, **expected).stderr

    def payloads(self, *options):
        return [each["payload"].encode() for each in self.spool(*options)]

    def change(self, **settings):
        """Of the pipeline `logs`, for the next start or reload."""
        self.settings["pipelines"]["logs"].update(settings)
        self.config.write_text(json.dumps(self.settings))

    def health(self):
        return json.loads(self.get("/healthz")[1])

    def wait_for_spool(self, count, *options):
        wait_until(lambda: len(self.spool(*options)) >= count, f"{count} events in the spool")
        return self.spool(*options)
