# The whole gidwatch command, without libibverbs or Slurm's commands. ../build supplies lib/.
ARG BASE=debian:12-slim
FROM $BASE
RUN apt-get -qq update \
    && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends default-jre-headless \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 8470 gidwatch \
    && useradd --uid 8470 --gid 8470 --home-dir /var/lib/gidwatch --shell /usr/sbin/nologin gidwatch \
    && install --directory --owner=8470 --group=8470 /var/lib/gidwatch
COPY lib /opt/gidwatch/lib
COPY bin /usr/local/bin
USER 8470:8470
# Makes /var/lib/gidwatch the default data folder, as it is for root.
ENV XDG_STATE_HOME=/var/lib
ENTRYPOINT ["gidwatch"]
CMD ["up", "--no-watch"]
