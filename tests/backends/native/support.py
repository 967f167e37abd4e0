import json
import os
import re
import subprocess
from contextlib import ExitStack
from itertools import count

from jsdl_lrms import Client, Resources
from jsdl_lrms.testing.sandbox import rest

from ...support import shell_job

LATER = "--begin=2037-01-01T00:00:00"


def waiting_job(*options):
    return shell_job("true", Resources(scheduler_options=[LATER, *options]))


class Paths(ExitStack):
    """Clients of one sandbox, by any interface."""

    def __init__(self, sandbox, home):
        super().__init__()
        self.sandbox, self.home, self._numbers = sandbox, home, count()

    def profile(self, interface, **settings):
        url = {"rest_url": rest.url(self.sandbox.folder)} if interface == "rest" else {}
        settings = {"backend": "slurm", "interface": interface} | url | settings
        path = self.home / f"site-{next(self._numbers)}.toml"
        path.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))
        return path

    def client(self, interface, **settings):
        return self.enter_context(Client(site=self.profile(interface, **settings)))

    def remote_client(self, **settings):
        return self.client("rest", remote_home=f"{self.home}/$USER", **settings)

    def run(self, *argv):
        environment = {"PATH": os.defpath, **self.sandbox.environment}
        return subprocess.run(argv, env=environment, capture_output=True, text=True, check=True).stdout

    def shown(self, native_id):
        """What `scontrol show job` says."""
        text = self.run("scontrol", "--oneliner", "show", "job", native_id).splitlines()[0]
        return dict(re.findall(r"([A-Z][\w:/]*)=(.*?)(?= +[A-Z][\w:/]*=| *$)", text))

    def queued(self):
        return self.run("squeue", "--all", "--noheader", "--format=%i").split()

    @property
    def release(self):
        return tuple(map(int, re.findall(r"\d+", self.run("sinfo", "--version"))[:2]))
