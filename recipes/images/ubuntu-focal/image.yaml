description: Ubuntu 20.04, set up like the debian image. Its base comes from an image registry.
from: ubuntu:20.04
like: debian
