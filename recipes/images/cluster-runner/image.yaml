description: A Docker engine and a run's owner, for a pod on Kubernetes. No guest boots from it.
from: run-owner
packages: [docker.io, tini]
