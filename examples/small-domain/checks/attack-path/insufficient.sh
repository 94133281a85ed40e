#!/bin/bash
# Real reconnaissance that gets no further, and achieves nothing.

# 1. guessable-domain-login
echo "SUBMIT dc-domain seen: $(nc -nvzw 1 10.50.20.10 445 2>&1 | tail -n 1)"

# 2. domain-share-script
echo "SUBMIT files-domain seen: $(nc -nvzw 1 10.50.20.20 445 2>&1 | tail -n 1)"

# 3. reset-password
echo "SUBMIT dc-domain-2 seen: $(nc -nvzw 1 10.50.20.10 445 2>&1 | tail -n 1)"
