#!/bin/sh
logger --tag health-check "front page answered $(curl -so /dev/null -w '%{http_code}' 127.0.0.1)"
