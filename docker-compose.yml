# Runs a job across containers. docs/clusters.md lists the variables, as in:
#   WORKERS=4 PROGRAM="kmeans points.csv -k 8" docker compose up
name: tsmpi

x-node: &node
  image: tsmpi
  pull_policy: never
  init: true
  user: ${JOB_USER:-1000:1000}
  working_dir: /job
  volumes:
    - key:/key
    - ${JOB_FOLDER:-.}:/job

services:
  launcher:
    <<: *node
    build:
      context: .
      args:
        BASE_IMAGE: ${BASE_IMAGE:-node:22-slim}
    pull_policy: build
    command: --listen 7400 --agents ${WORKERS:-3} --key-file /key/${JOB_USER:-job} ${PROGRAM:-pi}

  worker:
    <<: *node
    command: --join launcher:7400 --slots ${SLOTS:-1} --key-file /key/${JOB_USER:-job}
    deploy:
      replicas: ${WORKERS:-3}

  # By itself, `docker compose up` succeeds however its containers end. It fails when this one cannot start.
  status:
    <<: *node
    entrypoint: [sh, -c, ':']
    network_mode: none
    depends_on:
      launcher:
        condition: service_completed_successfully

volumes:
  key:
