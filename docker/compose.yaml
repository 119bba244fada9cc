# The whole system on one machine, to try it out: the service, NATS, a worker, and Azurite for a bucket.
# To start it and put a core in:
#   export EPICORE_TOKEN=$(openssl rand -hex 32) EPICORE_UPLOAD_TOKEN=$(openssl rand -hex 32)
#   export AZURITE_KEY=$(openssl rand -base64 32)
#   docker compose -f docker/compose.yaml up --build --detach
#   export AZURE_STORAGE_CONNECTION_STRING="AccountName=cores;AccountKey=$AZURITE_KEY;BlobEndpoint=http://127.0.0.1:10000/cores"
#   az storage container create --name cores && az storage blob upload --container-name cores --file core.4711
name: epicore

x-epicore: &epicore
  image: epicore:local
  pull_policy: never
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-bucket: &bucket
  AZURE_STORAGE_ACCOUNT: cores
  AZURE_STORAGE_KEY: ${AZURITE_KEY:?make one with openssl rand -base64 32}
  AZURE_STORAGE_SERVICE_ENDPOINT: http://azurite:10000/cores

services:
  service:
    <<: *epicore
    build: {context: .., dockerfile: docker/Dockerfile}
    environment:
      EPICORE_TOKEN: ${EPICORE_TOKEN:?make one with openssl rand -hex 32}
      EPICORE_UPLOAD_TOKEN: ${EPICORE_UPLOAD_TOKEN:?make one with openssl rand -hex 32}
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["database:/data"]

  lister:
    <<: *epicore
    command: [ingest, "az://cores/", --queue, "nats://nats:4222", --watch, --interval, 10s]
    environment: *bucket
    healthcheck: {disable: true}
    depends_on: [nats, azurite]

  worker:
    <<: *epicore
    command: [worker, --queue, "nats://nats:4222", --server, "http://service:8080"]
    environment:
      <<: *bucket
      EPICORE_TOKEN: ${EPICORE_UPLOAD_TOKEN}
    healthcheck: {disable: true}
    depends_on:
      nats: {condition: service_started}
      service: {condition: service_healthy}

  nats:
    image: nats:2.10
    command: [--jetstream, --store_dir, /data]
    restart: unless-stopped
    volumes: ["queue:/data"]

  azurite:
    image: mcr.microsoft.com/azure-storage/azurite:3.35.0
    command: [azurite-blob, --blobHost, 0.0.0.0, --location, /data, --disableTelemetry,
              --disableProductStyleUrl, --skipApiVersionCheck]
    restart: unless-stopped
    environment:
      AZURITE_ACCOUNTS: cores:${AZURITE_KEY}
    ports: ["127.0.0.1:10000:10000"]
    volumes: ["blobs:/data"]

volumes:
  database:
  queue:
  blobs:
