"""PSI/J finds its executors in every folder of this name on Python's path."""

from packaging.version import Version
from psij.descriptor import Descriptor

__PSI_J_EXECUTORS__ = [
    Descriptor(
        name="jsdl",
        nice_name="jsdl-lrms",
        version=Version("0.2.0"),
        cls="jsdl_lrms.psij.executor.JsdlExecutor",
    )
]
