name: postgresql
version: "1.0"
description: A PostgreSQL database with one login, open to the network.
entrypoint: run.sh
mode: online
inputs:
  database:
    description: The database to create.
  user:
    description: The login that owns it.
  password:
    description: That login's password.
  superuser:
    description: Whether that login is a superuser, a common mistake.
    default: false
  allow_from:
    description: The subnet that may log in.
    default: 0.0.0.0/0
  port:
    description: The port to listen on.
    default: 5432
  sql:
    description: Statements to run in the new database, as its owner.
    default: ""
