# The dungeon example and its scorekeeper, beside a daemon and its relay:
#
#   docker compose -f deploy/compose.yaml up --build
#
# Worlds are kept, so name each further match: MATCH=second docker compose ...
name: collided

# They meet only at the sockets in a shared volume, so none needs a network.
x-confined: &confined
  network_mode: none
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-example: &example
  <<: *confined
  build: { context: .., dockerfile: deploy/Dockerfile, target: example }
  volumes: ["sockets:/run/collided"]
  depends_on:
    collided: { condition: service_healthy }

services:
  collided:
    <<: *confined
    build: { context: .., dockerfile: deploy/Dockerfile, target: collided }
    volumes: ["sockets:/run/collided", "worlds:/var/lib/collided"]
    mem_limit: 2g
    restart: on-failure

  # It stops before the daemon, once it has delivered what is left. For a cloud or NATS, give it a
  # network and the variables that docs/fleet.md lists.
  relay:
    <<: *confined
    build: { context: .., dockerfile: deploy/Dockerfile, target: collided }
    entrypoint: [collidectl, relay, --drain-seconds, "100"]
    environment: { COLLIDE_ARCHIVE: /srv/archive, TMPDIR: /srv/scratch }
    volumes: ["sockets:/run/collided", "archive:/srv/archive", "scratch:/srv/scratch"]
    stop_grace_period: 120s
    restart: on-failure
    depends_on:
      collided: { condition: service_healthy }

  game:
    <<: *example
    command: [dungeon.py, "${MATCH:-dungeon}"]

  score:
    <<: *example
    command: [score.py, scores/scores.sqlite]
    volumes: ["sockets:/run/collided", "scores:/game/scores"]

volumes:
  sockets:
  worlds:
  scores:
  archive:
  scratch:
