description: The Node on which a run's owner stands on another machine. No guest boots from it.
from: tools
packages: [nodejs]
