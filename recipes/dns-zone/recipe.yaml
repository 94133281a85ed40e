name: dns-zone
version: "1.0"
description: An authoritative DNS server for one zone.
entrypoint: run.sh
mode: online
inputs:
  zone:
    description: The zone, such as corp.example.
  records:
    description: NAME=ADDRESS pairs, separated by spaces. Each name is within the zone.
