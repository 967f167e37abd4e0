# Added to compose.yaml, it gives the cluster a folder of this machine, under the same path.
x-sharing: &sharing
  volumes:
    - {type: bind, source: "${SHARED_FOLDER:?}", target: "${SHARED_FOLDER:?}"}

services:
  login: *sharing
  n1: *sharing
  n2: *sharing
  n3: *sharing
