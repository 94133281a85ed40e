name: domain-attribute
version: "1.0"
description: Sets one attribute of a domain's user or group. It runs on the controller.
entrypoint: run.sh
mode: online
inputs:
  account:
    description: The user or group.
  attribute:
    description: The LDAP attribute.
    default: description
  value:
    description: Its text.
