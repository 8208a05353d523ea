"""The manual pages and the shell completion, against the program's own help."""

import re

import pytest
from support.manual import quoted, tables
from support.programs import BUILDS, ROOT, run, weir

PAGE = ROOT / "packaging/weir.1.in"
COMMON = {"--config", "--help"}


def names_in(text):
    return set(re.findall(r"^  (?!weir )([a-z]+) ", text, re.MULTILINE))


@pytest.fixture(scope="module")
def commands():
    """Each command's actions and options."""
    helps = {name: weir(name, "--help").stdout for name in names_in(weir("--help").stdout)}
    assert "replay" in names_in(helps["spool"]) and len(helps) > 5
    return {name: (names_in(text), set(re.findall(r"^  (?:-., )?(--[\w-]+)", text, re.MULTILINE)))
            for name, text in helps.items()}


def test_manual_page_has_exactly_the_commands_actions_and_options(commands):
    text = PAGE.read_text().replace("\\-", "-")
    described = {}
    for name, body in re.findall(r"^\.SS weir (\w+)(.*?)(?=^\.S[SH])", text, re.M | re.DOTALL):
        tags = "\n".join(re.findall(r"^\.TP\n\.\w+ (.*)", body, re.MULTILINE))
        described[name] = (set(re.findall(r"^[a-z]+", tags, re.MULTILINE)),
                           set(re.findall(r"--[\w-]+", tags)) | COMMON)
    assert described == commands


def rendered(source):
    result = run("groff", "-man", "-Tutf8", "-ww", "-P-cbou", "-rHY=0", input=source)
    assert (result.returncode, result.stderr) == (0, "")
    return " ".join(result.stdout.split())


def test_manual_pages_render():
    assert "weir ctl -c @config@ accept --replay" in rendered(PAGE.read_text())
    reference = ROOT / "docs/configuration.md"
    page = rendered(run("/usr/bin/python3", ROOT / "tools/man_page.py", reference).stdout)
    assert "`" not in page and "|" not in page and "](" not in page
    for _, *rows in tables(reference.read_text()):
        assert all(key in page for row in rows for key in quoted(row[0]))


def complete(*words):
    """What bash offers for the last word."""
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _weir "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    result = run("bash", "-c", script, ROOT / "packaging/weir.bash", BUILDS["asan"], *words)
    assert not result.stderr
    return set(result.stdout.split())


def test_completion_offers_every_command_action_and_option(commands):
    assert complete("") == {*commands, "--help", "--version"}
    for name, (actions, options) in commands.items():
        assert (complete(name, ""), complete(name, "-")) == (actions, options)


def test_completion_follows_the_line():
    assert complete("ctl", "-c", "weir.yaml", "acc") == {"accept"}
    assert complete("ctl", "--json", "s") == {"status", "sources"}
    assert not complete("ctl", "accept", "") and not complete("ctl", "-c", "")
    assert complete("tune", "--format", "=", "s") == {"syslog", "snmp"}
    formats = weir("tune", "--format", "anything", "-", status=2).stderr.split(": ")[-1]
    assert complete("tune", "--format", "") == set(formats.strip().split(", "))
