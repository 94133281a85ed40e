name: domain-member
version: "1.0"
description: Joins the domain in active_directory, so that its users are known here.
entrypoint: run.sh
mode: online
after: [domain-controller]
