# Runs a job across containers. docs/clusters.md lists the variables, as in:
#   WORKERS=4 PROGRAM="kmeans points.csv -k 8" docker compose up
name: tsmpi

x-node: &node
  build:
    context: .
    args:
      BASE_IMAGE: ${BASE_IMAGE:-node:22-slim}
  pull_policy: build
  init: true
  working_dir: /job
  volumes:
    - key:/key
    - ${JOB_FOLDER:-.}:/job

services:
  launcher:
    <<: *node
    command: --listen 7400 --agents ${WORKERS:-3} --key-file /key/job ${PROGRAM:-pi}

  worker:
    <<: *node
    command: --join launcher:7400 --slots ${SLOTS:-1} --key-file /key/job
    deploy:
      replicas: ${WORKERS:-3}

volumes:
  key:
