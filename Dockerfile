ARG BASE_IMAGE=node:22-slim
FROM ${BASE_IMAGE}

WORKDIR /opt/tsmpi
COPY . .
# Packages that are already installed for this platform are kept, so the image also builds with no registry.
RUN node -e "require('koffi'); require('zeromq'); require('esbuild').transformSync('')" 2>&- \
    || npm ci --ignore-scripts
RUN node scripts/bundle.js
# A new volume takes its mode from this folder, so that any user can keep a private key there.
RUN node -e "fs.mkdirSync('/key'); fs.chmodSync('/key', 0o1777)"

USER 1000:1000
ENTRYPOINT ["node", "/opt/tsmpi/dist/launcher/main.js"]
CMD ["pi"]
