cd /
until pg_isready --quiet; do sleep 0.2; done
runuser -u postgres -- psql --quiet --set ON_ERROR_STOP=1 "$word" <<SQL
UPDATE staff SET api_token = '$(cat)';
SQL
