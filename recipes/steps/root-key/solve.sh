found_key=$(run cat "/root/.ssh/$word-backup")
secret=$(run cat "/root/.ssh/$goal.txt")
submit "$secret"
