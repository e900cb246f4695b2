# From the repository's root: docker build --file deploy/Dockerfile --tag fixproof .
FROM node:26-trixie-slim AS build
WORKDIR /opt/fixproof
COPY . .
RUN sh deploy/install.sh

FROM node:26-trixie-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/fixproof/dist /opt/fixproof/dist
RUN ln -s /opt/fixproof/dist/fixproof /usr/local/bin/fixproof
USER 1000:1000
WORKDIR /home/node
ENTRYPOINT ["tini", "--", "fixproof"]
CMD ["ci"]
