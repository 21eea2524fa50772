"""A command in a pseudo-terminal, and what that terminal shows."""
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios

import pyte

from machine import eventually


class Terminal:
    def __init__(self, machine, *arguments, columns=80, lines=24):
        self.screen = pyte.Screen(columns, lines)
        self.stream = pyte.ByteStream(self.screen)
        self.written = b""
        self.master, self.slave = pty.openpty()
        self.set_size(columns, lines)
        # The emulator knows this terminal's codes, and not all of xterm's.
        self.process = subprocess.Popen(machine.command(*arguments),
                                        env={**machine.env, "TERM": "linux"},
                                        stdin=self.slave, stdout=self.slave, stderr=self.slave)
        machine.addCleanup(self.close)

    def set_size(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def resize(self, columns, lines):
        self.set_size(columns, lines)
        self.process.send_signal(signal.SIGWINCH)

    def press(self, keys):
        os.write(self.master, keys.encode())

    def text(self):
        while select.select([self.master], [], [], 0)[0]:
            output = os.read(self.master, 65536)
            self.written += output
            self.stream.feed(output)
        return "\n".join(line.rstrip() for line in self.screen.display)

    def wait_for(self, *words, without=()):
        """Returns the first screen that has all of the words."""
        def look():
            text = self.text()
            return (all(word in text for word in words)
                    and not any(word in text for word in without) and text)
        try:
            return eventually(look)
        except AssertionError:
            raise AssertionError(f"{words} without {without} on:\n{self.text()}") from None

    def wait_for_exit(self):
        eventually(lambda: self.text() and self.process.poll() is not None)
        return self.process.returncode

    def echoes(self):
        return bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)

    def hang_up(self):
        os.close(self.master)
        self.master = None

    def close(self):
        self.process.kill()
        self.process.wait()
        for end in filter(None, (self.master, self.slave)):
            os.close(end)
