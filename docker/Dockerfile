# From the project's root: docker build -f docker/Dockerfile -t epicore .
ARG BASE=debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/install-packages scripts/
COPY scripts/packages/build.txt scripts/packages/deb.txt scripts/packages/
RUN scripts/install-packages build deb
COPY . .
RUN scripts/build build -DCMAKE_BUILD_TYPE=Release && cd build && cpack -G DEB

FROM ${BASE}
COPY --from=build /src/build/epicore_*.deb /tmp/
# curl is for the health check.
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates curl /tmp/epicore_*.deb \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* /var/cache/apt/*.bin /var/cache/apt/archives/*.deb \
 && useradd --uid 10001 --user-group --home-dir /data --shell /usr/sbin/nologin epicore \
 && install -d -o epicore -g epicore -m 0700 /data
USER 10001:10001
WORKDIR /data
ENV EPICORE_DB=/data/epicore.db XDG_CACHE_HOME=/data/cache TMPDIR=/data
VOLUME /data
EXPOSE 8080
# It suits `serve` on port 8080, with or without TLS. Switch it off for the other commands.
HEALTHCHECK --interval=15s --timeout=10s --start-period=60s \
    CMD curl -fs --noproxy '*' -m 4 http://127.0.0.1:8080/healthz || curl -fsk --noproxy '*' -m 4 https://127.0.0.1:8080/healthz || exit 1
ENTRYPOINT ["epicore"]
# Beyond loopback it needs EPICORE_TOKEN.
CMD ["serve", "--listen", "0.0.0.0:8080"]
