FROM node:26.13.1-trixie-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund
RUN chmod +x dist/cli/main.js && mkdir bin && ln -s ../dist/cli/main.js bin/slackwater

FROM node:26.13.1-trixie-slim
WORKDIR /app
ENV NODE_ENV=production
ENV PATH=/app/bin:$PATH
COPY --from=build --chown=node:node /app/node_modules node_modules
COPY --from=build --chown=node:node /app/package.json /app/LICENSE ./
COPY --from=build --chown=node:node /app/scenarios scenarios
COPY --from=build --chown=node:node /app/dist dist
COPY --from=build --chown=node:node /app/bin bin
USER node
ENTRYPOINT ["slackwater"]
CMD ["--help"]
