if [ ! -e /usr/sbin/nginx ]; then
  echo "step: install nginx-light"
  apt-get update -q
  DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends nginx-light
fi

echo "step: write the site"
mkdir -p /var/www/html
rm -f /var/www/html/index.nginx-debian.html
heading=$(printf '%s' "$title" | sed 's/&/\&amp;/g; s/</\&lt;/g; s/>/\&gt;/g')
printf '<!doctype html>\n<title>%s</title>\n<h1>%s</h1>\n' "$heading" "$heading" >/var/www/html/index.html
cat >/etc/nginx/sites-available/default <<CONF
server {
  listen $port default_server;
  root /var/www/html;
  autoindex $(if [ "$list_folders" = true ]; then echo on; else echo off; fi);
}
CONF
# One worker for each of the engine's CPUs would waste a small guest's memory.
sed -i 's/^worker_processes .*/worker_processes 1;/' /etc/nginx/nginx.conf

echo "step: start nginx on port $port"
nginx -t
systemctl enable nginx.service
systemctl restart nginx.service
