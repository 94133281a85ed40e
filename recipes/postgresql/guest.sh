if [ ! -e /usr/bin/pg_ctlcluster ]; then
  echo "step: install postgresql"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends postgresql
fi

echo "step: open PostgreSQL to $allow_from on port $port"
settings=$(echo /etc/postgresql/*/main)
# Off, so that analysts can read the queries in a capture.
printf "listen_addresses = '*'\nport = %d\nssl = off\n" "$port" >"$settings/conf.d/range.conf"
printf 'host all all %s scram-sha-256\n' "$allow_from" >>"$settings/pg_hba.conf"
systemctl enable postgresql.service
systemctl restart "postgresql@$(basename "$(dirname "$settings")")-main.service"

as_postgres() {
  (cd / && runuser -u postgres -- psql --quiet --port "$port" --set ON_ERROR_STOP=1 \
    --set "database=$database" --set "user=$user" --set "password=$password" \
    --set "superuser=$superuser" "$@")
}

echo "step: create $database, owned by $user"
as_postgres <<'SQL'
SELECT format('CREATE ROLE %I', :'user') WHERE NOT EXISTS (SELECT FROM pg_roles WHERE rolname = :'user') \gexec
ALTER ROLE :"user" LOGIN PASSWORD :'password';
\if :superuser
ALTER ROLE :"user" SUPERUSER;
\endif
CREATE DATABASE :"database" OWNER :"user";
SQL
printf 'SET ROLE :"user";\n%s\n' "$sql" | as_postgres --dbname "$database"
