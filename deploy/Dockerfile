# From the repository's root:
#   docker build -f deploy/Dockerfile -t bitlathe:0.1.0 .

# Any image of Debian 12.
ARG BASE=docker.io/library/debian:12-slim

FROM ${BASE} AS build
WORKDIR /src
COPY scripts/packages.txt scripts/
RUN apt-get update \
 && sed -e '/^# Tests/,$d' -e '/^#/d' scripts/packages.txt \
  | DEBIAN_FRONTEND=noninteractive xargs apt-get install --yes --no-install-recommends ccache
COPY . .
ENV CCACHE_DIR=/var/cache/ccache
RUN --mount=type=cache,id=bitlathe-ccache,target=/var/cache/ccache \
    cmake -S . -B build -G Ninja -DBITLATHE_TESTS=OFF -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
      -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-22 \
 && scripts/build debs

# `--target packages --output DIR` saves the .deb files. `--build-context packages=DIR` uses those in DIR.
FROM scratch AS packages
COPY --from=build /src/build/packages/*.deb /

FROM ${BASE}
RUN --mount=type=bind,from=packages,target=/mnt \
    apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /mnt/bitlathe_*.deb \
 && apt-get clean \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 65532 -g 65532 /run/bitlathe /var/cache/bitlathe

# The server refuses to start until it is given TLS with tokens or client certificates, or BITLATHE_INSECURE.
ENV BITLATHE_LISTEN=0.0.0.0:50051,unix:/run/bitlathe/grpc.sock
# A folder of its own within the volume, whose top is often writable by all.
ENV BITLATHE_CACHE_DIR=/var/cache/bitlathe/kernels
# For `bitlathe health`, which needs no certificate on the socket.
ENV BITLATHE_SERVER=unix:/run/bitlathe/grpc.sock

USER 65532:65532
VOLUME /var/cache/bitlathe
EXPOSE 50051
HEALTHCHECK --interval=10s --timeout=5s --start-period=10s CMD ["bitlathe", "health"]
ENTRYPOINT ["bitlathe-server"]
