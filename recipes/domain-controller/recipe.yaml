name: domain-controller
version: "1.0"
description: The controller of the domain in active_directory, on Samba, with its users, rights and DNS.
entrypoint: run.sh
mode: online
