name: setuid-program
version: "1.0"
description: A copy of a program that runs as root, whoever starts it.
entrypoint: run.sh
mode: online
inputs:
  program:
    description: The program to copy.
  file:
    description: Where the copy goes.
