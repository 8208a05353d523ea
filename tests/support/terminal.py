"""weir in a pseudo-terminal, with pyte as the terminal's screen."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

import pyte

from support.programs import BUILDS, ENVIRONMENT, PATIENCE, wait_until


class Terminal:
    def __init__(self, *arguments, stdin=None, stdout=None, **environment):
        self.screen = pyte.Screen(80, 24)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self.master, own = pty.openpty()
        self.resize(80, 24)
        self.process = subprocess.Popen(
            [BUILDS["asan"], *arguments], stdin=stdin or own, stdout=stdout or own, stderr=own,
            env={**ENVIRONMENT, "TERM": "linux", "LC_ALL": "C.UTF-8", **environment},
            start_new_session=True, preexec_fn=lambda: fcntl.ioctl(2, termios.TIOCSCTTY, 0))
        os.close(own)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def text(self):
        try:
            while select.select([self.master], [], [], 0)[0]:
                data = os.read(self.master, 1 << 16)
                self.raw += data
                self._stream.feed(data)
        except OSError:
            pass  # the program has ended
        return "\n".join(self.screen.display)

    def wait_for(self, *texts):
        try:
            wait_until(lambda: all(each in self.text() for each in texts), texts)
        except AssertionError as error:
            raise AssertionError(f"{error} in:\n{self.text()}") from None
        return self.text()

    def press(self, keys):
        os.write(self.master, keys.encode())

    def exit_status(self):
        wait_until(lambda: self.text() and self.process.poll() is not None, "the end", PATIENCE)
        self.text()
        return self.process.returncode
