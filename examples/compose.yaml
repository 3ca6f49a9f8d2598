# A server and two workers on one machine. This file is untested. From a built checkout:
#
#   export DATA=/absolute/path/to/data NEARFIELD_CLUSTER_PASSWORD=...
#   docker compose -f examples/compose.yaml up --detach
#   nearfield diffuse $DATA/big.zarr --steps 64 --cluster redis://127.0.0.1:6379 -o $DATA/out.zarr
services:
  queue:
    image: valkey/valkey:8
    command:
      [
        "valkey-server",
        "--maxmemory-policy",
        "noeviction",
        "--requirepass",
        "${NEARFIELD_CLUSTER_PASSWORD:?}",
      ]
    ports: ["127.0.0.1:6379:6379"]

  worker:
    # The full image has a C compiler, which the native device needs.
    image: node:20
    # The owner of the data, so that the submitter can remove what the workers write.
    user: "${OWNER:-1000:1000}"
    command:
      [
        "node",
        "/nearfield/dist/cli/main.js",
        "worker",
        "--cluster",
        "redis://queue:6379",
        "--root",
        "${DATA:?}",
      ]
    environment:
      NEARFIELD_CLUSTER_PASSWORD: "${NEARFIELD_CLUSTER_PASSWORD:?}"
      NEARFIELD_CACHE: /tmp/kernels
    # A job names its folders by absolute paths, so they are the same inside as outside.
    volumes: ["..:/nearfield:ro", "${DATA:?}:${DATA:?}"]
    depends_on: [queue]
    restart: unless-stopped
    deploy:
      replicas: 2
