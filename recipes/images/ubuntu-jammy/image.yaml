description: Ubuntu 22.04, set up like the debian image. Its base comes from an image registry.
from: ubuntu:22.04
like: debian
