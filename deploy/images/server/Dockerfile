# The whole gidwatch command, without libibverbs or Slurm's commands. ../build supplies lib/ and the launcher.
ARG BASE=debian:12-slim
FROM $BASE
RUN apt-get -qq update \
    && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends default-jre-headless \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 8470 gidwatch \
    && useradd --uid 8470 --gid 8470 --home-dir /var/lib/gidwatch --shell /usr/sbin/nologin gidwatch \
    && install --directory --owner=8470 --group=8470 /var/lib/gidwatch
COPY lib /opt/gidwatch/lib
COPY bin /opt/gidwatch/bin
# The heap leaves room in the container for commands, such as status, that are run beside the server.
ENV PATH=/opt/gidwatch/bin:$PATH GIDWATCH_TMP=/tmp GIDWATCH_SERVER_HEAP=-XX:MaxRAMPercentage=60
USER 8470:8470
# Makes /var/lib/gidwatch the default data folder, as it is for root.
ENV XDG_STATE_HOME=/var/lib
ENTRYPOINT ["gidwatch"]
CMD ["up", "--no-watch"]
