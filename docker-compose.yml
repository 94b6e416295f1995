# PHOTOS_DIR=~/Pictures docker compose up
name: imgsom

x-imgsom: &imgsom
  build:
    context: .
    args:
      UID: ${IMGSOM_UID:-1000}
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]

x-photos: &photos
  type: bind
  source: ${PHOTOS_DIR:?set PHOTOS_DIR to your folder of photos}
  target: /photos
  read_only: true

x-cluster-member: &cluster-member
  <<: *imgsom
  profiles: [cluster]
  networks: [cluster]
  healthcheck:
    disable: true

services:
  app:
    <<: *imgsom
    environment:
      IMGSOM_TOKEN: ${IMGSOM_TOKEN:-}
    networks: [default, cluster]
    ports: ["127.0.0.1:8765:8765"]
    volumes: [*photos, "library:/library", "models:/models"]

  scheduler:
    <<: *cluster-member
    command: [dask, scheduler, --no-dashboard]

  worker:
    <<: *cluster-member
    command: [dask, worker, "tcp://scheduler:8786", --no-dashboard]
    depends_on: [scheduler]
    # Workers have no route to the hub, so they use the models that the app has fetched.
    volumes: [*photos, "models:/models:ro"]
    deploy:
      replicas: 2

networks:
  # Whoever reaches a Dask scheduler can run code on its workers, so it has no route in or out.
  cluster:
    internal: true
    # Or the host has an address on it, through which any of its accounts reaches the scheduler.
    driver_opts:
      com.docker.network.bridge.inhibit_ipv4: "true"

volumes:
  library:
  models:
