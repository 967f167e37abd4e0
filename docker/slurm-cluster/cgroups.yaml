# Added to compose.yaml, with MEMORY_LIMITS=cgroups, it lets the nodes write to their cgroups (version 1 only).
x-node: &node
  cap_add: [SYS_ADMIN]
  security_opt: ["apparmor=unconfined"]

services:
  n1: *node
  n2: *node
  n3: *node
