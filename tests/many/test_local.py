from ..sweeps.test_local import user as user
from .batches import Batches


class TestLocal(Batches):
    backend = "local"
