# From the top of the checkout:  docker build -f deploy/Dockerfile -t collided:2.0.0 .

FROM debian:12-slim AS build
WORKDIR /src
COPY deploy/install-deps deploy/
RUN deploy/install-deps build
COPY . .
RUN make -j"$(nproc)" install DESTDIR=/out && strip /out/usr/local/bin/*

FROM debian:12-slim AS base
RUN apt-get update \
 && apt-get install -y --no-install-recommends libzmq5 libmsgpackc2 libsqlite3-0 libzstd1 \
    libxxhash0 libjansson4 libmicrohttpd12 libexpat1 zlib1g libnats3.4 \
 && rm -rf /var/lib/apt/lists/*
# A new named volume takes its owner from the folder that it covers.
RUN install -d -o 10001 -g 10001 -m 0770 /var/lib/collided /run/collided \
    /srv/archive /srv/scratch
ENV COLLIDE_ENDPOINT=ipc:///run/collided/requests

# The example game of compose.yaml.
FROM base AS example
RUN apt-get update \
 && apt-get install -y --no-install-recommends python3-zmq python3-msgpack \
 && rm -rf /var/lib/apt/lists/*
WORKDIR /game
COPY clients/python/collide collide
COPY clients/examples/dungeon.py clients/examples/score.py ./
RUN install -d -o 10001 -g 10001 /game/scores
USER 10001:10001
ENTRYPOINT ["/usr/bin/python3", "-u"]
CMD ["dungeon.py"]

# The daemon, and its relay.
FROM base AS collided
RUN apt-get update \
 && apt-get install -y --no-install-recommends rclone ca-certificates \
 && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/usr/local/bin /usr/local/bin
# An export is as large as its world, so it is made on the same volume.
ENV COLLIDED_DATA=/var/lib/collided \
    TMPDIR=/var/lib/collided \
    COLLIDED_LISTEN=ipc:///run/collided/requests \
    COLLIDED_PUBLISH=ipc:///run/collided/events
USER 10001:10001
VOLUME ["/var/lib/collided", "/run/collided"]
HEALTHCHECK --interval=5s CMD ["collidectl", "status"]
ENTRYPOINT ["collided"]
