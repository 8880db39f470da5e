ARG BUILD_IMAGE=node:26-slim
ARG RUNTIME_IMAGE=node:26-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /build
COPY package.json package-lock.json ./
RUN npm ci --include=dev --ignore-scripts
COPY tsconfig.json ./
COPY scripts/build.js scripts/
COPY src src
RUN npm run build

FROM ${RUNTIME_IMAGE}
LABEL org.opencontainers.image.title=argocd-ingress-operator org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /build/dist /app
COPY LICENSE /app/
# A number, so that Kubernetes can tell that it is not root. Any other UID works too, and nothing is written to disk.
USER 65532:65532
EXPOSE 8080 8081
ENTRYPOINT ["node", "/app/argocd-ingress.cjs"]
CMD ["run"]
