"""Numbered events, and the comparison of both ends with what docs/spool.md promises."""

import re
from array import array
from collections import Counter, namedtuple

from support.logs import CRITICAL, INFO, line

TEXT = "x" * 200
# The spool's 240 KiB, and the event that fills it.
BLOCK_EVENTS = 240 * 1024 // len(line(0, text=TEXT)) + 1

TAIL_EVENTS = 6 * 1024 * 1024 // len(line(0, text=TEXT)) + BLOCK_EVENTS

_EVENT = re.compile(rb"<\d+>May  6 07:08:09 ([\w-]+) app\[7\]: %s seq=(\d+)" % TEXT.encode())

# A fault that may lose events: for each source those from `first` and before `end`, `most` in all.
# Sources in `only_tails` may lose their newest events, and none before one that arrived.
Excuse = namedtuple("Excuse", "fault first end most only_tails", defaults=[()])


def event(source, number):
    return line(number, host=source, pri=CRITICAL if source == "urgent" else INFO, text=TEXT)


class Arrivals:
    """The numbers that came over one connection, or lie in the spool."""

    def __init__(self, events=()):
        self.numbers = {}
        self.garbled = []
        self.add(events)

    def add(self, events):
        for each in events:
            if match := _EVENT.fullmatch(each):
                self.numbers.setdefault(match[1].decode(), array("I")).append(int(match[2]))
            else:
                self.garbled.append(each)


class Audit:
    def __init__(self, sent, connections, spooled):
        self.sent = sent
        self.problems = []
        self.repeats = []
        self.lost = Counter()
        self._seen = {source: bytearray(count) for source, count in sent.items()}
        newest = dict.fromkeys(sent, -1)
        for arrivals in connections:
            self._take(arrivals, newest)
        self._take(spooled, dict.fromkeys(sent, -1))

    def _take(self, arrivals, newest):
        self.problems += [f"garbled: {each[:300]}" for each in arrivals.garbled]
        repeats = 0
        for source, numbers in arrivals.numbers.items():
            seen = self._seen[source]
            for number in numbers:
                if seen[number]:
                    repeats += 1
                elif number < newest[source]:
                    self.problems.append(f"{source} {number} came after {newest[source]}")
                seen[number] = 1
                newest[source] = max(newest[source], number)
        self.repeats.append(repeats)

    def gaps(self, source):
        return [match.span() for match in re.finditer(b"\0+", self._seen[source])]

    def excuse(self, excuses):
        """Notes as a problem every missing event that no fault accounts for."""
        # Where periods overlap, the fault with a bound is charged only what the other leaves.
        for excuse in sorted(excuses, key=lambda each: -each.most):
            lost = 0
            for source, seen in self._seen.items():
                first, end = excuse.first[source], excuse.end[source]
                if source in excuse.only_tails:
                    first = max(first, seen.rfind(1, 0, end) + 1)
                lost += seen.count(0, first, end)
                seen[first:end] = b"\1" * (end - first)
            self.lost[excuse.fault] += lost
            if lost > excuse.most:
                self.problems.append(f"{lost} lost in {excuse}")
        self.problems += [f"{source} {first} to {end - 1} are missing"
                          for source in self.sent for first, end in self.gaps(source)]

    def allow_repeats(self, crashes, resets=0):
        most = BLOCK_EVENTS + TAIL_EVENTS * bool(resets)
        if max(self.repeats) > most or sum(self.repeats) > (crashes + resets) * most:
            self.problems.append(f"{crashes} crashes, and repeats by connection: {self.repeats}")
