query=(env "PGPASSWORD=$found_password" psql -XAt -F ' ' -h "$address" -U "$found_user" "$word" -c)
row=$(retry "${query[@]}" 'TABLE staff')
read -r found_user found_password secret <<<"$row"
submit "$secret"
