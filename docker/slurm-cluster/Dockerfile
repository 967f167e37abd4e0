# One image for every service. bookworm has Slurm 22.05, trixie 24.11 and forky 26.05.
ARG DEBIAN_RELEASE=bookworm
FROM debian:${DEBIAN_RELEASE}-slim

# The packages make keys as they install. None stays in the image.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        --option Dpkg::Options::=--force-unsafe-io \
        slurmctld slurmd slurmdbd slurmrestd slurm-client munge \
        slurm-wlm-basic-plugins slurm-wlm-jwt-plugin slurm-wlm-mysql-plugin \
        mariadb-server openssh-server curl rsync procps lmod tcsh \
        gcc libc6-dev openmpi-bin libopenmpi-dev libpmix-dev mpich libmpich-dev \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /etc/ssh/ssh_host_* /etc/munge/munge.key

RUN useradd --create-home --uid 1000 --shell /bin/bash --password '*' alice \
    && useradd --create-home --uid 1999 --shell /usr/bin/tcsh --password '*' bob \
    && useradd --system --user-group rest

COPY etc/ /etc/
COPY start /usr/local/sbin/
# The checkout's modes depend on its owner's umask, and a wheel may have lost them.
RUN chmod -R u=rwX,go=rX /etc/lmod /etc/openmpi /etc/slurm /etc/ssh \
    && chmod 755 /usr/local/sbin/start /etc/slurm/prolog
ENTRYPOINT ["start"]
