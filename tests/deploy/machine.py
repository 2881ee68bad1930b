"""A real systemd, as process 1 of a scratch root that shares only /usr with this machine.

It has its own processes, mounts, network and users. Its root is an unprivileged user outside, so it
can change nothing there. It has no control groups, so limits on memory and addresses do not apply.
"""

import contextlib
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support import PATIENCE_S, wait_for

FIRST_ID, IDS = 3_000_000, 65_536

# Run as the namespace's root, on an empty folder. With empty files where the control groups would
# be, systemd takes them for a hierarchy that has no controllers.
BOOT = """
set -e
cd "$0"
mount -t tmpfs -o mode=755 tmpfs .
cd "$0"
mkdir -p usr etc/systemd/system dev/pts dev/shm proc sys run var/lib var/tmp tmp old
chmod 1777 tmp var/tmp
ln -s usr/bin usr/sbin usr/lib usr/lib64 .
mount --rbind -o ro /usr usr
mount --bind -o ro "$1" usr/local
mount -t proc proc proc
mount -t tmpfs tmpfs sys
mkdir -p sys/fs/cgroup
mount -t tmpfs tmpfs sys/fs/cgroup
mkdir sys/fs/cgroup/systemd
mount -t tmpfs tmpfs sys/fs/cgroup/systemd
for group in . init.scope system.slice system.slice/collided.service; do
    mkdir -p sys/fs/cgroup/systemd/$group
    ln -s /dev/null sys/fs/cgroup/systemd/$group/cgroup.procs
done
mount --bind /dev/null proc/cgroups
mount -t tmpfs -o mode=755 tmpfs dev
for device in null zero full random urandom tty; do
    touch dev/$device
    mount --bind /dev/$device dev/$device
done
touch dev/console
mount --bind "$2" dev/console
mkdir dev/pts dev/shm
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
echo 'root:x:0:0::/:/bin/sh' >etc/passwd
echo 'root:x:0:' >etc/group
printf 'passwd: files systemd\\ngroup: files systemd\\n' >etc/nsswitch.conf
cp /etc/ld.so.cache /etc/os-release etc/
echo 0123456789abcdef0123456789abcdef >etc/machine-id
printf '[Unit]\\n' | tee etc/systemd/system/default.target >etc/systemd/system/sysinit.target
pivot_root . old
umount -l /old
exec env -i container=test SYSTEMD_UNIT_PATH=/etc/systemd/system SYSTEMD_GENERATOR_PATH=/none \\
    /lib/systemd/systemd --log-target=console
"""


class Machine:
    def __init__(self, init, console):
        self.init, self.console = init, console

    def is_up(self):
        process = Path(f"/proc/{self.init}")
        is_systemd = (process / "comm").read_text() == "systemd\n"
        return is_systemd and (process / "root/run/systemd/private").exists()

    def run(self, script, input=""):
        """What a shell script prints, which must succeed."""
        command = ["nsenter", f"--target={self.init}", "--user", "--mount", "--pid", "--net"]
        command += ["env", "-i", "PATH=/usr/local/bin:/usr/sbin:/usr/bin", "sh", "-ec", script]
        done = subprocess.run(
            command, input=input, capture_output=True, text=True, timeout=PATIENCE_S
        )
        assert done.returncode == 0, f"{script}: {done.stderr}{self.console.read_text()}"
        return done.stdout


@contextlib.contextmanager
def booted(folder):
    """`folder` must be open to all users. Its `local` becomes /usr/local."""
    root, console = folder / "root", folder / "console"
    root.mkdir()
    console.touch()
    console.chmod(0o666)
    hold = ["unshare", "--user", "sh", "-c", "echo && exec cat"]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as users:
        if not users.stdout.readline():
            pytest.skip("this system does not allow a user namespace")
        for kind in ("uid", "gid"):
            Path(f"/proc/{users.pid}/{kind}_map").write_text(f"0 {FIRST_ID} {IDS}")
        command = ["nsenter", f"--target={users.pid}", "--user", "unshare", "--kill-child"]
        command += ["--mount", "--pid", "--net", "--ipc", "--uts"]
        command += ["sh", "-c", BOOT, root, folder / "local", console]
        with subprocess.Popen(command, cwd="/") as parent:
            children = Path(f"/proc/{parent.pid}/task/{parent.pid}/children")
            machine = Machine(int(wait_for(children.read_text, "process 1")), console)
            try:
                wait_for(lambda: parent.poll() is not None or machine.is_up(), "systemd")
                assert parent.poll() is None, console.read_text()
                yield machine
            finally:
                if parent.poll() is None:
                    os.kill(machine.init, signal.SIGKILL)
