apiVersion: v2
name: sample
description: A web server with a sidecar
version: 1.0.0
