until [ "$(redis-cli PING 2>&1)" = PONG ]; do sleep 0.2; done
redis-cli -e -x HSET "session:$word" token
