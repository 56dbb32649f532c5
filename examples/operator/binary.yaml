# yaml-language-server: $schema=../../schema/scenario.v1.json
# Build the binary first: go build -o bin/website ./cmd
version: 1
name: operator
description: the example operator's binary, as it is shipped
command: [bin/website]
untilQuiet: true
crds: [config/crd]
given:
  - apiVersion: web.example.com/v1
    kind: Website
    metadata: {name: shop}
    spec: {html: Open, replicas: 1}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: directory}
    data: {blog: /blog}
protect:
  - {kind: ConfigMap, name: directory, fields: [data.blog]}
