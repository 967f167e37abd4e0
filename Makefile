# Each target first installs what it lacks; see scripts/setup.

DEMO_PACKAGES := python3 munge slurmctld slurmd slurm-client slurm-wlm-basic-plugins libnss-wrapper \
	gcc libc6-dev openmpi-bin libopenmpi-dev libpmix-dev

TEST_PACKAGES := $(DEMO_PACKAGES) shellcheck git iproute2 mpich libmpich-dev \
	gfortran libcoarrays-openmpi-dev libcaf-openmpi-3 pvm pvm-dev \
	slurmrestd slurm-wlm-jwt-plugin environment-modules openssh-server openssh-client tcsh procps curl rsync openssl \
	slurmdbd mariadb-server-core mariadb-client-core bindfs lua5.3 lua-filesystem lua-json lua-posix lua-term tcl

WITH_TOOLS := PATH="$(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$$PATH"

# Of the containers: bookworm, trixie or forky. See docs/guides/docker.md.
RELEASE := bookworm
DOCKER_TESTS := env JSDL_TEST_DEBIAN=$(RELEASE) JSDL_TEST_CGROUPS=$(CGROUPS) pytest --capture=sys tests/testing/docker

.PHONY: demo venv packages lint docs check test test-docker test-docker-offline

demo:
	@$(WITH_TOOLS) scripts/setup $(DEMO_PACKAGES)
	@$(WITH_TOOLS) scripts/demo

venv:
	@$(WITH_TOOLS) scripts/setup

packages:
	@$(WITH_TOOLS) scripts/setup $(TEST_PACKAGES)
	@scripts/unpack-lmod

lint: venv
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

# Brings the generated parts of the reference up to date, and builds the site in build/site.
docs: venv
	.venv/bin/cog -I . -P -r --verbosity=1 docs/reference/*.md docs/guides/sandbox.md
	.venv/bin/mkdocs build --strict

# Needs no root and starts no daemon.
check: lint docs
	@$(WITH_TOOLS) pytest --quick -q -rfE --numprocesses auto

test: packages lint docs
	shellcheck scripts/* .ci/run docker/offline docker/slurm-cluster/start
	@# Tests mostly wait for jobs. Those of one file share their sandboxes, and so stay together.
	@$(WITH_TOOLS) pytest --numprocesses 4 --dist loadfile

test-docker: venv
	@$(WITH_TOOLS) $(DOCKER_TESTS)

test-docker-offline: venv
	@$(WITH_TOOLS) docker/offline $(RELEASE) $(DOCKER_TESTS)
