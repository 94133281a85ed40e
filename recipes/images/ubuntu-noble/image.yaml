description: Ubuntu 24.04, set up like the debian image. Its base comes from an image registry.
from: ubuntu:24.04
like: debian
