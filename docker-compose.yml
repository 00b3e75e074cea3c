# PHOTOS=/path/to/photos docker compose up
# docs/install.md says more.

x-lookalike: &lookalike
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped

# Workers open the files that the server names, so both see them at the same paths.
# They have no way out to the internet, and find the text model in /data, where the server puts it.
x-volumes: &volumes
  - type: bind
    source: ${PHOTOS:?set PHOTOS to your folder of photos}
    target: /photos
    read_only: true
    bind:
      create_host_path: false # a mistyped or unmounted folder is an error, not an empty folder
  - data:/data
  - /tmp # on disk, as gigabytes of uploads may wait here

# Dask runs any code that it is sent: it gets a closed network, and no published port.
x-dask: &dask
  <<: *lookalike
  profiles: [dask]
  networks: [cluster]
  healthcheck:
    disable: true # the image's check is the web server's

services:
  lookalike:
    <<: *lookalike
    volumes: *volumes
    networks: [default, cluster]
    ports: ["127.0.0.1:8000:8000"]
    environment: # passed on only where they are set
      - LOOKALIKE_TOKEN
      - LOOKALIKE_SCHEDULER
      - LOOKALIKE_DEFAULT_PASSES # `none` spares a new collection the text model's 1.5 GB

  scheduler:
    <<: *dask
    command: dask scheduler --no-dashboard
    tmpfs: [/tmp]

  worker:
    <<: *dask
    command: dask worker tcp://scheduler:8786 --nthreads 1 --memory-limit 0 --no-dashboard
    volumes: *volumes
    depends_on: [scheduler]
    deploy:
      replicas: ${WORKERS:-2}

networks:
  cluster:
    internal: true

volumes:
  data:
