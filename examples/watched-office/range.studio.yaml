version: 1
# Its images hold every package that it needs.
build: { egress: false }
