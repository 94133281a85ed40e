name: background-traffic
version: "1.0"
description: Fetches URLs at uneven intervals, as a person browsing would.
entrypoint: run.sh
mode: online
inputs:
  urls:
    description: The URLs, separated by spaces.
  seconds:
    description: The longest pause between two fetches.
    default: 10
