"""The first process in the sandbox: brings loopback up, serves the mock and starts the job."""

import fcntl
import os
import pickle
import pty
import socket
import struct
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from . import trace
from .mock import MockModel
from .sandbox import Job, Outcome

TIME_LIMIT = 180.0
QUIET_TIME = 6.0
GRACE_TIME = 0.5
SIOCSIFFLAGS, IFF_UP = 0x8914, 0x1


def bring_loopback_up() -> None:
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def collect(descriptor: int, chunks: list[bytes]) -> None:
    with suppress(OSError):  # A closed terminal reads as an error, not as an end of file.
        while chunk := os.read(descriptor, 65536):
            chunks.append(chunk)


def feed(lines: Sequence[str]) -> int:
    """A pipe that holds `lines` and then stays open long enough for a server to act on them."""
    reader, writer = os.pipe()
    os.write(writer, "".join(f"{line}\n" for line in lines).encode())
    threading.Timer(QUIET_TIME, os.close, [writer]).start()
    return reader


def wait(child: subprocess.Popen[bytes], model: MockModel, until_quiet: bool) -> int | None:
    deadline, heard = time.monotonic() + TIME_LIMIT, 0
    while child.poll() is None and time.monotonic() < deadline:
        if until_quiet and (turns := sum(request.is_turn for request in model.requests)) > heard:
            deadline, heard = time.monotonic() + QUIET_TIME, turns
        time.sleep(0.05)
    time.sleep(GRACE_TIME)  # Some agents exit without waiting for their last hooks.
    return child.returncode


def becoming(user: int, group: int) -> list[str]:
    """Under an ordinary user's `unshare`, root is the only id there is, and another namespace must rename it."""
    if Path("/proc/self/uid_map").read_text().split()[2] == "1":
        return ["unshare", f"--map-user={user}", f"--map-group={group}"]
    return ["setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"]


def perform(job: Job) -> Outcome:
    for source, place in job.binds:
        subprocess.run(["mount", "--bind", source, place], check=True)
    model = MockModel(job.calls)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    reader, writer = pty.openpty() if job.terminal else os.pipe()
    if job.terminal:
        termios.tcsetwinsize(writer, (40, 120))
    chunks: list[bytes] = []
    threading.Thread(target=collect, args=(reader, chunks), daemon=True).start()
    prefix = [*(trace.command(job.trace) if job.trace else []), *(becoming(*job.user) if job.user else [])]
    variables = [f"{name}={value}" for name, value in {**job.env, "PWD": str(job.cwd)}.items()]
    stdin = writer if job.terminal else feed(job.feed) if job.feed else subprocess.DEVNULL
    child = subprocess.Popen([*prefix, "env", "-i", *variables, *job.argv], cwd=job.cwd, start_new_session=True,
                             stdin=stdin, stdout=writer, stderr=writer)
    exit_code = wait(child, model, until_quiet=job.terminal)
    return Outcome(exit_code, b"".join(chunks).decode(errors="replace"), list(model.requests))


def main() -> None:
    if os.getpid() != 1:
        sys.exit("this module runs only inside the sandbox")
    exchange = Path(sys.argv[1])
    bring_loopback_up()
    exchange.write_bytes(pickle.dumps(perform(pickle.loads(exchange.read_bytes()))))


if __name__ == "__main__":
    main()
