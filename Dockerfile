FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
COPY policies policies
COPY runtask runtask
RUN mkdir -p out/data && CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags "-s -w -X github.com/plangate/plangate/internal/cli.version=$VERSION" -o out/plangate ./cmd/plangate

FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /src/out/plangate /usr/local/bin/plangate
COPY --from=build --chown=65532:65532 /src/out/data /data
USER 65532:65532
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/plangate"]
CMD ["serve"]
