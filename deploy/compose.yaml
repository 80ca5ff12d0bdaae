# One server, on the host's 127.0.0.1:50051:
#   docker compose -f deploy/compose.yaml up --build
name: bitlathe

services:
  bitlathe:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: bitlathe:0.1.0
    environment:
      # Only this host and this project's containers reach it. Set up TLS and tokens before publishing it further.
      BITLATHE_INSECURE: "true"
      BITLATHE_METRICS_LISTEN: 0.0.0.0:9464
    ports:
      - 127.0.0.1:50051:50051
      - 127.0.0.1:9464:9464
    volumes:
      - cache:/var/cache/bitlathe
    tmpfs:
      - /run/bitlathe:uid=65532,gid=65532
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 4g
    restart: unless-stopped
    stop_grace_period: 15s  # Past the server's 10 s of draining.

volumes:
  cache:
