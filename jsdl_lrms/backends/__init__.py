"""Schedulers. docs/contributing/backends.md shows how to add one."""

# As their entry points have them. To use one of these, no installed package need be read.
BUILT_IN = {
    "slurm": f"{__name__}.slurm.interfaces:AnySlurm",
    "pbs": f"{__name__}.pbs.backend:Pbs",
    "local": f"{__name__}.local.backend:Local",
}
