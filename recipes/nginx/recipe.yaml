name: nginx
version: "1.0"
description: An nginx site serving /var/www/html.
entrypoint: run.sh
mode: online
inputs:
  port:
    description: The port to listen on.
    default: 80
  title:
    description: The heading of its front page.
    default: Welcome
  list_folders:
    description: Whether folders with no index are listed, a common mistake.
    default: false
