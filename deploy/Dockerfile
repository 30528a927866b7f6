# From the root of a checkout: docker build -f deploy/Dockerfile -t watchbill .
ARG NODE_VERSION=24

# The full image has the compiler that better-sqlite3 needs where it has no prebuilt binary.
FROM node:${NODE_VERSION}-bookworm AS build
WORKDIR /opt/watchbill
COPY . .
RUN npm ci --no-audit --no-fund \
 && npm prune --omit=dev --ignore-scripts --no-audit --no-fund \
 && rm -r src tsconfig.json

FROM node:${NODE_VERSION}-bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates git iputils-ping openssh-client tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --create-home watchbill \
 && install -d -o watchbill -g watchbill -m 0700 /data \
 && git config --system safe.directory /config \
 && ln -s /opt/watchbill/dist/cli/main.js /usr/local/bin/watchbill
COPY --from=build /opt/watchbill /opt/watchbill

ENV WATCHBILL_DATA=/data WATCHBILL_LISTEN=0.0.0.0:7470
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /config
VOLUME /data
EXPOSE 7470
HEALTHCHECK --interval=30s --timeout=10s --start-period=5m \
  CMD ["node", "-e", "fetch(require(process.env.WATCHBILL_DATA + '/runtime.json').url + '/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# tini reaps the processes that git, ssh and exec tasks leave behind.
ENTRYPOINT ["tini", "--", "watchbill"]
CMD ["run", "--supervise"]
