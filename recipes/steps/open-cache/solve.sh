found_user=$(retry redis-cli -e -h "$address" HGET "session:$word" user)
found_password=$(run redis-cli -h "$address" HGET "session:$word" password)
secret=$(run redis-cli -h "$address" HGET "session:$word" token)
submit "$secret"
