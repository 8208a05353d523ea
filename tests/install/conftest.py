"""A view of this machine that can be changed without harm, and in which the checkout is gone."""

import shutil
import subprocess

import pytest
from support.programs import PATIENCE, ROOT, run

# /run is emptied so that the package's scripts cannot reach the machine's own systemd.
SETUP = """set -e
cd /; mount -t tmpfs scratch "$1/layers"
for top in etc usr var; do
    mkdir "$1/layers/$top" "$1/layers/$top.work"
    mount -t overlay layers /$top \\
        -o "lowerdir=/$top,upperdir=$1/layers/$top,workdir=$1/layers/$top.work"
done
mount -t tmpfs empty /run
mount -t tmpfs empty "$2"
ip link set lo up
echo ready; read -r _
"""


class Machine:
    def __init__(self, directory):
        self.files = shutil.copytree(ROOT / "build/installed", directory / "files", symlinks=True)
        (directory / "layers").mkdir()
        self.holder = subprocess.Popen(
            ["unshare", "--mount", "--net", "sh", "-c", SETUP, "-", directory, ROOT],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.enter = ["nsenter", f"--target={self.holder.pid}", "--mount", "--net", "--root",
                      "--wd", "env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin",
                      "LANG=C.UTF-8", f"FILES={self.files}"]
        self.started = []

    def shell(self, script):
        result = run(*self.enter, "bash", "-euo", "pipefail", "-c", script)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def start(self, command):
        self.started.append(subprocess.Popen([*self.enter, "sh", "-c", f"exec {command}"]))
        return self.started[-1]

    def close(self):
        for process in [*self.started, self.holder]:
            process.kill()
            process.communicate(timeout=PATIENCE)


@pytest.fixture
def machine(tmp_path):
    if run("unshare", "--mount", "--net", "true").returncode:
        pytest.skip("needs root, for namespaces")
    made = Machine(tmp_path)
    try:
        assert made.holder.stdout.readline() == b"ready\n"
        assert not made.shell(f"ls -A '{ROOT}'")
        yield made
    finally:
        made.close()
