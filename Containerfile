# podman build -t weir .      or: docker build -t weir -f Containerfile .
ARG BASE=docker.io/library/debian:12-slim

FROM $BASE AS build
COPY . /weir
RUN /weir/dev package

FROM $BASE
COPY --from=build /weir/build/weir_*.deb /tmp/
# A fixed user id, so that a volume outlives the image.
RUN groupadd --gid 9465 weir \
    && useradd --uid 9465 --gid weir --home-dir /var/lib/weir --shell /usr/sbin/nologin weir \
    && install -d -o weir -g weir -m 700 /var/lib/weir \
    && apt-get update -qq \
    && apt-get install -y -qq --no-install-recommends /tmp/weir_*.deb ca-certificates \
    && rm -rf /tmp/weir_*.deb /var/lib/apt/lists/*
COPY packaging/container.yaml /etc/weir/weir.yaml

USER 9465:9465
# So that weir ctl, top and spool find /var/lib/weir without -c.
ENV XDG_STATE_HOME=/var/lib
VOLUME /var/lib/weir
EXPOSE 5514/udp 5514/tcp
ENTRYPOINT ["weir"]
CMD ["run", "-c", "/etc/weir/weir.yaml"]
