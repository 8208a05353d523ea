import ssl

import pytest
from support.programs import run


class Authority:
    """Issues certificates, each as the `tls` keys that name its files."""

    def __init__(self, directory):
        self.directory = directory
        self.ca_file = self._make("authority", "/CN=authority")["cert_file"]

    def issue(self, common_name, alternatives="DNS:localhost,IP:127.0.0.1"):
        name = str(len(list(self.directory.iterdir())))
        return self._make(name, f"/CN={common_name}", "-CA", self.ca_file,
                          "-CAkey", self.directory / "authority.key",
                          "-addext", "basicConstraints=CA:FALSE",
                          "-addext", f"subjectAltName={alternatives}")

    def client(self, identity=None):
        context = ssl.create_default_context(cafile=self.ca_file)
        if identity:
            context.load_cert_chain(identity["cert_file"], identity["key_file"])
        return context

    def _make(self, name, subject, *options):
        files = {"cert_file": f"{self.directory}/{name}.pem",
                 "key_file": f"{self.directory}/{name}.key"}
        made = run("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                   "ec_paramgen_curve:P-256", "-noenc", "-days", 2, "-subj", subject,
                   "-out", files["cert_file"], "-keyout", files["key_file"], *options)
        assert made.returncode == 0, made.stderr
        return files


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="session")
def other_authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("other_authority"))


@pytest.fixture(scope="session")
def server(authority):
    return authority.issue("server")
