"""Schedulers. docs/contributing/backends.md shows how to add one."""

# As their entry points have them. To use one of these, no installed package need be read.
BUILT_IN = {name: f"{__name__}.{name}.backend:{name.title()}" for name in ("slurm", "pbs", "local")}
